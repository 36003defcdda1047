"""Error bars from blocks, for rows that are not independent. test_coverage.py checks them."""

import manypaths
import numpy as np
import pytest
from scipy import signal
from support import assert_same_results, codes, command

NOISE = np.random.default_rng(0).normal(size=4000)
CHAIN = 100 + 10 * signal.lfilter([0.19**0.5], [1, -0.9], NOISE)


def run(spots, **options):
    return manypaths.load("gbm").run(
        steps=1, outputs="price", path_params={"spot": spots}, quiet=True, **options
    )


def test_a_chain_has_the_error_of_its_autocorrelation():
    result = run(CHAIN, replicates=32)
    assert "correlated_rows" in codes(result)
    # The mean of an autoregression varies (1 + 0.9) / (1 - 0.9) times as much as that of
    # independent draws. An error from n units is itself off by 1 / sqrt(2 n).
    truth = np.sqrt((10 * np.exp(0.05)) ** 2 * 19 / 4000 + 21.4**2 / 128000)
    spread = 1 / np.sqrt(2 * result["final_units"][0, 0])
    assert result.std_error("price") == pytest.approx(truth, rel=3 * spread)
    assert result.mean("price") == pytest.approx(result["final"].mean())


@pytest.mark.parametrize(
    "spots", [100 + 10 * NOISE, np.linspace(80, 120, 4000), 80 + np.arange(4000) % 100]
)
def test_independent_rows_and_grids_are_their_own_units(spots):
    result = run(spots, replicates=2)
    assert result["final_units"] == 4000
    assert "correlated_rows" not in codes(result)


def test_a_chain_that_has_not_mixed_has_no_error_bar():
    result = run(100 + np.linspace(0, 50, 4000) + NOISE, replicates=8)
    assert np.isnan(result.std_error("price"))
    assert "too_few_blocks" in codes(result)


def test_blocks_add_up_to_the_same_bits_in_batches_and_shards():
    np.savetxt("chain.csv", CHAIN[:3901], header="spot", comments="")
    words = "run", "gbm", "--steps", 2, "--path-params", "chain.csv", "--replicates", 3
    words += "--quantiles", 0.9, "--observe-every", 1, "--sweep", "strike=90,110"
    command(*words, "--backend", "cpu", "--batch", 1024, "-o", "whole.h5")
    for shard in range(2):
        command(*words, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    assert_same_results(manypaths.open("merged.h5"), manypaths.open("whole.h5"))
    command("verify", "merged.h5", "--all")
