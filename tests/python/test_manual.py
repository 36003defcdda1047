"""Runs the examples of docs/python.md, and of the pages on methods."""

from pathlib import Path

import numpy as np
import pytest
from support import examples, run_shell

FIRST_RUN, CALIBRATION, SWAPPING = examples("python.md", "python")


def execute(example):
    names = {}
    exec(example, names)
    return names


def test_the_first_run():
    pytest.importorskip("matplotlib")
    names = execute(FIRST_RUN)
    assert names["payoffs"].mean() == pytest.approx(names["result"].mean("call")[1], 1e-12)
    assert Path("price.png").read_bytes().startswith(b"\x89PNG")


def heston_call(strike, maturity, v0, kappa, theta, xi, rho):
    """By Lewis's (2001) Fourier integral, at a spot of 100 and a rate of 0.05."""
    from scipy.integrate import quad

    def integrand(w):
        u = w - 0.5j
        b = kappa - 1j * rho * xi * u
        d = np.sqrt(b * b + xi * xi * (1j * u + u * u))
        g, decay = (b - d) / (b + d), np.exp(-d * maturity)
        exponent = kappa * theta * ((b - d) * maturity - 2 * np.log((1 - g * decay) / (1 - g)))
        exponent += v0 * (b - d) * (1 - decay) / (1 - g * decay)
        moneyness = np.log(100 / strike) + 0.05 * maturity
        return np.exp(1j * w * moneyness + exponent / xi**2).real / (w * w + 0.25)

    scale = np.sqrt(100 * strike * np.exp(-0.05 * maturity)) / np.pi
    return 100 - scale * quad(integrand, 0, np.inf, limit=400)[0]


def test_the_calibration_recovers_the_parameters():
    names = execute(CALIBRATION)
    fit, truth = names["fit"], [0.05, 2, 0.07, 0.5, -0.6]
    exact = [[heston_call(k, t, *truth) for k in names["strikes"]] for t in (0.5, 1, 2)]
    np.testing.assert_allclose(names["quotes"], exact, atol=5e-4, rtol=0)

    # The prices share their paths, so their errors are taken to add up in the worst way.
    at_fit = names["heston"].run(
        parameters=dict(zip(names["names"], fit.x, strict=True)),
        sweep={"strike": names["strikes"]},
        outputs="call",
        horizon=2,
        steps=24,
        observe_every=6,
        generator="sobol",
    )
    price_errors = at_fit["time_std_error"][:, 0, [1, 2, 4]].T.ravel()
    assert (abs(fit.x - truth) < 2 * abs(np.linalg.pinv(fit.jac)) @ price_errors).all()
    np.testing.assert_allclose(fit.x, truth, rtol=0.05)


def test_swapping_loses_no_job_and_ends_sooner():
    names = execute(SWAPPING)
    paths = names["paths"]
    assert paths.state["work_done"].sum() == names["work"] > 8 * 1024
    alone = names["model"].start(paths=1024, dt=1, seed=1)
    alone.advance(2 * paths.step)
    assert alone.state["jobs.size"].any()


@pytest.mark.parametrize(
    "page, sign",
    [
        ("filtering.md", "Means at each observation time"),
        ("splitting.md", "5.32e-10"),
        ("derivatives.md", "sensitivity_mean_spot"),
        ("step-size.md", "Levels of call"),
        ("early-exercise.md", "value is a lower bound"),
    ],
)
def test_the_commands_of_a_method(page, sign):
    pytest.importorskip("matplotlib")
    assert sign in run_shell(examples(page, "sh")[0])


def test_the_outbreak_is_fitted_and_forecast():
    pytest.importorskip("matplotlib")
    run_shell("true")
    names = execute(examples("filtering.md", "python")[0])
    assert names["fit"]["log_likelihood_mean"] > names["grid"]["log_likelihood_mean"].max() - 1.5
    assert names["low"][4] < names["cases"][8] < names["high"][4]
    assert names["cases"][-1] < names["low"][-1]
