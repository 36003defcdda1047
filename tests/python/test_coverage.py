"""Every estimator's 95% intervals against exact answers, on easy and hard cases, over many seeds.

Each interval that a run gives counts, whether or not the run warns. They must cover 92 to 99% of
the time, and hardly any may be six standard errors off. A new estimator gets a row in CASES.
"""

import numpy as np
import pytest
import truths
from coverage_cases import (
    Case,
    Claim,
    Y,
    bermudan,
    chains,
    event,
    event_indices,
    everything,
    forecast,
    gbm,
    ishigami,
    kalman,
    levels,
    mean,
    noisy_indices,
    normal_tails,
    posterior,
    price_tails,
    rare_indices,
    runs,
    skewed_indices,
    splitting,
)
from support import ROOT
from truths import normal

SPIKE = (
    [0, 0.51, 0.515, 0.525, 0.53, 1],
    [50, 200],
    np.outer([0.2, 0.2, 1.5, 1.5, 0.2, 0.2], [1, 1]),
)
SPIKE_VARIANCE = 0.04 * 0.98 + 1.5**2 * 0.01 + 0.01 * (1.5**3 - 0.2**3) / 3.9
# The forward algorithm gives this influenza the log-likelihood -74.4392.
INFLUENZA = {"beta": 3.372667251, "mu_i": 1.580721635, "rho": 0.8559834274}

CASES = {
    "plain": everything(),
    "antithetic": everything(antithetic=True),
    "sobol": everything(generator="sobol"),
    "sobol, pairs and an awkward count": Case(
        gbm("call", steps=4, generator="sobol", antithetic=True, paths=3001), [mean(truths.call())]
    ),
    "differences": Case(
        gbm(
            "call",
            sensitivity="volatility",
            differences=True,
            second_order="spot",
            bump={"spot": 2},
        ),
        [
            Claim("sensitivity_mean", (0, 0), truths.VEGA),
            Claim("second_order_mean", (0, 0), truths.GAMMA),
        ],
    ),
    "adjoint": Case(
        gbm("call", sensitivity=["spot", "volatility"], adjoint=True),
        [
            Claim("sensitivity_mean", (0, 0), truths.DELTA),
            Claim("sensitivity_mean", (0, 1), truths.VEGA),
        ],
        400,
    ),
    "scenarios": Case(
        gbm("call", sweep={"strike": [100, 110]}),
        [Claim("difference_mean", (0,), truths.call(110) - truths.call(), scenario=1)],
    ),
    "a tolerance": Case(gbm("call", paths=None, tolerance={"call": 0.1}), [mean(truths.call())]),
    "32 paths": Case(gbm("call", paths=32), [mean(truths.call())], most_withheld=0.02),
    "15 hits": Case(
        gbm("call", paths=32768, parameters={"strike": 200}),
        [mean(truths.call(200))],
        most_withheld=0.03,
    ),
    "an event of 12 hits": event(2.75, paths=4096),
    "an event that pairs nearly cancel": event(0.008, paths=4096, antithetic=True),
    "an event under sobol": event(1, paths=4096, generator="sobol"),
    "a skewed output under sobol": Case(
        gbm(["price", "call"], parameters={"volatility": 1}, generator="sobol"),
        [mean(100 * np.exp(0.05)), mean(truths.call(variance=1), 1)],
    ),
    "one dimension under sobol": Case(gbm("call", generator="sobol"), [mean(truths.call())]),
    "a heavy tail": Case(
        gbm("price", parameters={"volatility": 2.5}, paths=8192),
        [mean(100 * np.exp(0.05))],
        most_withheld=0.05,
    ),
    "tails": price_tails([0.3, 0.95], paths=8192),
    "tails of few paths": price_tails([0.01, 0.985], paths=1000),
    "heavy tails": price_tails([0.99], volatility=1.5, paths=8192),
    "tails of pairs": price_tails([0.3, 0.95], paths=8192, antithetic=True),
    "a median of pairs": price_tails([0.5], means=False, paths=65536, antithetic=True),
    "a median of few pairs": price_tails([0.5], means=False, paths=2000, antithetic=True),
    "tails under sobol": price_tails([0.3, 0.95], paths=65536, generator="sobol"),
    "tails under sobol, of few paths": price_tails([0.3, 0.95], paths=2048, generator="sobol"),
    "tails under sobol, in two dimensions": normal_tails(generator="sobol"),
    "weighted tails": normal_tails(weight="weight", parameters={"shift": 0.7, "scale": 1e-12}),
    "tails by likelihood ratios": normal_tails(
        weight="weight", likelihood_ratio=True, parameters={"shift": 1}
    ),
    "a quantile at the edge of a count": Case(
        runs("shifted", outputs="count", paths=4096, quantiles=[normal.cdf(1) + 0.002]),
        [Claim("final_quantile", (0, 0), 1)],
        400,
    ),
    "tails of rows": normal_tails(
        2**0.5, replicates=4, path_params=lambda seed: {"start": chains(0, 1, 2048)(seed)}
    ),
    "tails of chains": normal_tails(
        2**0.5, replicates=2, path_params=lambda seed: {"start": chains(0.9, 4, 1024)(seed)}
    ),
    "independent rows": posterior(chains(0, 1, 1000), replicates=4),
    "chains": posterior(chains(0.9, 4, 1000), replicates=8),
    "chains without replicates": posterior(chains(0.9, 4, 1000)),
    "a short chain": posterior(chains(0.5, 1, 300), replicates=4),
    "a slow chain": posterior(chains(0.98, 1, 4000), replicates=4),
    "interleaved chains": posterior(chains(0.9, 16, 500, is_interleaved=True), replicates=2),
    "initial states from chains": Case(
        runs("shifted", outputs="x", initial=lambda seed: {"w": chains(0.9, 4, 1000)(seed)}),
        [mean(0)],
    ),
    "early exercise": bermudan(paths=2**15, train_paths=2**14),
    "early exercise by a rough rule": bermudan(paths=2**15, train_paths=2**11),
    "levels of a call": levels("euler_options", "call", 0.1, truths.call(), steps=1),
    "levels of an asian": levels("euler_options", "asian", 0.08, 5.763087903, steps=1),
    "levels of a lookback": levels("euler_options", "lookback", 0.5, 17.216802237, steps=1),
    "levels of a digital": levels("euler_options", "digital", 0.8, 53.232481545, steps=1),
    "levels of a far barrier": levels(
        "barrier",
        "in_put",
        0.1,
        truths.down_and_in_put(60),
        parameters={"continuous": 0, "barrier": 60},
    ),
    "levels of a table's peak": levels(
        "local_vol", "call", 1.2, truths.call(variance=SPIKE_VARIANCE), tables={"volatility": SPIKE}
    ),
    "a filter": kalman(Y[:30], paths=500),
    "a filter of few particles": kalman(Y, paths=200),
    "a filter with an outlier": kalman(np.r_[Y[:6], 5, Y[7:10]], paths=1024),
    "filtered outputs": kalman(Y[:10], [0, 9], [0.05, 0.5], paths=1024),
    "filtered outputs at an outlier": kalman(np.r_[Y[:6], 4], [6], paths=1024),
    "filtered outputs of many small islands": kalman(Y[:4], [1, 3], [0.5], paths=64, islands=256),
    "a filter that fits badly": Case(
        runs(
            "influenza",
            "filter",
            ROOT / "data/influenza_1978.csv",
            parameters=INFLUENZA,
            paths=256,
            outputs="confined",
        ),
        [Claim("log_likelihood_mean", (), -74.4392)],
        200,
    ),
    "Ishigami's indices": ishigami(paths=2048),
    "Ishigami's indices by Sobol points": ishigami(paths=2048, generator="sobol"),
    "indices with noise and replicates": noisy_indices(replicates=4),
    "indices with noise, by Sobol points": noisy_indices(generator="sobol", replicates=2),
    "indices under Gillespie's method": event_indices(),
    "indices of a skewed output": skewed_indices(1024),
    "indices of a rare event": rare_indices(),
    "a forecast": forecast(),
    "splitting": splitting(paths=256),
    "splitting with few paths": splitting(paths=16),
}


@pytest.mark.parametrize("name", CASES)
def test_the_intervals_cover(name):
    case = CASES[name]
    found, errors = [], []
    for result in map(case.run, range(case.seeds)):
        found.append([claim.interval(result) for claim in case.claims])
        if case.goal:
            assert result["final_total_error"] <= case.goal
            errors.append(result["final_mean"][0, 0] - case.claims[0].truth)
    if case.goal:
        assert np.sqrt(np.mean(np.square(errors))) <= case.goal
    rows = []
    for claim, (covers, errors_off, is_given) in zip(
        case.claims, np.transpose(found, (1, 2, 0)), strict=True
    ):
        given = is_given > 0
        rows.append(
            (
                claim.array,
                claim.place,
                covers[given].mean(),
                np.nanmax(errors_off[given]),
                1 - given.mean(),
            )
        )
        print(
            f"{name}: %s%s covers %.3f, is at most %.1f errors off, and is withheld in %.3f"
            % rows[-1]
        )
    assert all(
        0.92 <= coverage <= case.most_covered and farthest < 6 and withheld <= case.most_withheld
        for _, _, coverage, farthest, withheld in rows
    ), rows
