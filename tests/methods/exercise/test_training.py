"""Training is a stage of the run."""

import signal

import manypaths
import pytest
from support import BACKEND, assert_same_results, command, interrupt, run_on_ranks

# Training takes nearly all of this run, and has two scenarios and two step sizes to go through.
RUN = ["american", "--paths", 1024, "--steps", 60, "--train-paths", 200_000, "--check-step"]
RUN += ["--sweep", "strike=95,105"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    file = tmp_path_factory.mktemp("training") / "whole.h5"
    command("run", *RUN, "--backend", BACKEND, "-o", file)
    return manypaths.open(file)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_training_goes_on_after_a_kill(whole, how):
    interrupt(*RUN, how=how)
    assert "exercise/coefficients" not in manypaths.open("cut.h5.partial", quiet=True)
    command("resume", "cut.h5", "--backend", BACKEND)
    assert_same_results(manypaths.open("cut.h5"), whole)


def test_one_rank_trains_for_all(whole):
    run_on_ranks("run", *RUN, "--backend", BACKEND, "-o", "ranks.h5")
    assert_same_results(manypaths.open("ranks.h5"), whole)


def test_training_shows_its_progress_and_counts_in_the_runs_time():
    seen = []
    result = manypaths.load("american").run(
        paths=32,
        steps=200,
        train_paths=500_000,
        backend="cpu",
        threads=1,
        progress=lambda done, total: seen.append((done, total)),
    )
    assert any(0 < done < total == 200 * 500_000 for done, total in seen if total)
    simulating, in_all, _ = result["timing"]
    assert simulating > in_all / 2


def test_a_refusal_after_training_leaves_no_partial_file(tmp_path):
    with pytest.raises(manypaths.InputError, match="differs between the scenarios"):
        manypaths.load("american").run(
            paths=3000,
            steps=60,
            train_paths=65536,
            control={"value": ("european", 5.57)},
            sweep={"strike": [90, 100]},
            output=tmp_path / "refused.h5",
            checkpoint=0.01,
            backend=BACKEND,
        )
    assert not list(tmp_path.glob("*refused*"))


def test_each_scenario_trains_on_its_own_constants_wherever_they_lie():
    options = {"paths": 1024, "steps": 10, "train_paths": 4096, "sweep": {"volatility": [0.1, 0.4]}}
    american = manypaths.load("american")
    found = american.run(**options, params_memory="constant", backend=BACKEND)
    assert (found["final_mean"] == american.run(**options, backend="cpu")["final_mean"]).all()
