"""What filters, splitting and early exercise share with any run: the same bits by every route."""

import csv
import io
import json
import os
import shlex
import signal

import manypaths
import pytest
from support import ROOT, assert_same_results, command, interrupt, run_on_ranks

OUTBREAK = ROOT / "data/influenza_1978.csv"
RUNS = {
    "filter": f"influenza --data {shlex.quote(str(OUTBREAK))} --paths 700 --islands 6 --save-state "
    "--quantiles 0.1,0.9 --sweep beta=2,3",
    "split": "double_well --level 1 --horizon 2 --steps 200 --paths 1500 --islands 6 "
    "--sweep diffusion=0.05,0.1",
    "run": "american --set spots=90,100 --set is_call=1 --set dividend_yield=0.1 --steps 9 "
    "--paths 6000 --train-paths 5000 --sweep strike=95,100 --sensitivity volatility",
}
each_method = pytest.mark.parametrize("method", RUNS)


def run(method, file, *more):
    command(method, *shlex.split(RUNS[method]), "-o", file, *more)
    return manypaths.open(file, quiet=True)


@each_method
def test_the_bits_depend_on_no_processor_batch_or_shard(method):
    whole = run(method, "whole.h5")
    plain = "--backend", "cpu", "--simd", "scalar", "--threads", 1, "--batch", 1
    assert_same_results(run(method, "plain.h5", *plain), whole)
    for shard in range(2):
        run(method, f"part{shard}.h5", "--shard", f"{shard}/2")
    command("merge", "part1.h5", "part0.h5", "-o", "merged.h5")
    assert_same_results(manypaths.open("merged.h5", quiet=True), whole)
    command(*shlex.split(command("show", "--command", "whole.h5"))[1:])
    assert_same_results(manypaths.open("repeat.h5", quiet=True), whole)


@each_method
def test_ranks_give_the_bits_of_one_process(method):
    run_on_ranks(method, *shlex.split(RUNS[method]), "-o", "ranks.h5", "--batch", 1)
    shared = manypaths.open("ranks.h5", quiet=True)
    assert shared.attrs["ranks"] == 3
    assert_same_results(shared, run(method, "alone.h5"))


@pytest.mark.parametrize(
    "method, words",
    [
        (
            "filter",
            ["influenza", "--data", OUTBREAK, "--paths", 2**14, "--islands", 4, "--save-state"],
        ),
        (
            "split",
            [
                "double_well",
                "--level",
                1,
                "--set",
                "diffusion=0.05",
                "--horizon",
                2,
                "--steps",
                400,
                "--paths",
                2**14,
                "--islands",
                3,
            ],
        ),
        ("run", ["american", "--paths", 2**22, "--train-paths", 4096, "--no-paths"]),
    ],
)
def test_a_killed_run_resumes_to_the_same_bits(method, words):
    # On a busy machine, a run's first checkpoints hold only the training.
    interrupt(*words, method=method, how=signal.SIGKILL, checkpoints=5 if method == "run" else 2)
    assert json.loads(command("resume", "cut.h5", "--json"))["resumed_path_steps"] > 0
    command(method, *words, "-o", "whole.h5")
    assert_same_results(
        manypaths.open("cut.h5", quiet=True), manypaths.open("whole.h5", quiet=True)
    )


@pytest.mark.parametrize(
    "method, dataset",
    [
        ("filter", "time_mean"),
        ("filter", "data/values"),
        ("split", "probability_mean"),
        ("run", "exercise/coefficients"),
    ],
)
def test_verify_passes_a_result_and_finds_an_edit(method, dataset):
    h5py = pytest.importorskip("h5py")
    run(method, "result.h5")
    for how in (["--all"], ["--sample", 1]):
        assert "is verified" in command("verify", "result.h5", *how)
    with h5py.File("result.h5", "r+") as file:
        file[dataset][0] += 1
    for how in (["--all"], ["--sample", 1]):
        command("verify", "result.h5", *how, statuses=[1])


@pytest.mark.parametrize(
    "method, kinds, part, column",
    [
        ("filter", "filter,fan,sweep", "time", "effective_sample_size"),
        ("split", "split,sweep", "levels", "probability"),
        ("run", "exercise", "summary", "mean"),
    ],
)
def test_a_result_is_shown_exported_and_drawn(method, kinds, part, column):
    printed = json.loads(command(method, *shlex.split(RUNS[method]), "-o", "result.h5", "--json"))
    assert json.loads(command("show", "result.h5", "--json")) == printed
    rows = list(csv.DictReader(io.StringIO(command("export", "result.h5", "--what", part))))
    assert {row["scenario"] for row in rows} == {"0", "1"}
    assert all(float(row[column]) > 0 for row in rows)
    result = manypaths.open("result.h5", quiet=True)
    assert len(result.to_pandas()) == len(command("export", "result.h5").splitlines()) - 1
    assert all(axes.has_data() for axes in result.plot(kinds).axes)
    command("plot", "result.h5")
    assert os.path.getsize("result.png") > 10_000


def test_islands_cannot_be_extended():
    run("split", "result.h5")
    command("resume", "result.h5", "--paths", 3000, statuses=[2])
