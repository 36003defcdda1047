"""Tables to which the paths write rows."""

import io
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import manypaths
import numpy as np
import pandas
import pytest
import xarray
from pytest import raises
from support import (
    BACKEND,
    PROGRAM,
    assert_same_bits,
    assert_same_results,
    codes,
    command,
    examples,
    interrupt,
    load_test_model,
    plugin_of,
    run_on_ranks,
    run_shell,
    source_of,
)

ARRIVALS, BURSTS, CLAIMS = map(plugin_of, ["arrivals", "bursts", "claims"])
SWEPT = [CLAIMS, "--sweep", "rate=0.3,4", "--steps", 40, "--backend", BACKEND]


def tables_of(result):
    result = result if isinstance(result, manypaths.Result) else manypaths.open(result, quiet=True)
    return {name: result[name] for name in result if name.startswith("record_")}


def assert_same_tables(found, expected):
    found, expected = tables_of(found), tables_of(expected)
    assert list(found) == list(expected) != []
    for name in found:
        assert_same_bits(found[name], expected[name], name)


def assert_numbered(result):
    """Each path has its rows 0, 1, 2 and so on, as many as it counted."""
    written = result["final"][:, result.outputs.index("written")].astype(int)
    entries = np.repeat(np.arange(written.size), written.ravel())
    rows = result.records("row")
    assert_same_bits(rows.scenario, entries // written.shape[1])
    assert_same_bits(rows.path, entries % written.shape[1])
    firsts = np.cumsum(written) - written.ravel()
    assert np.array_equal(rows.number, np.arange(len(entries)) - firsts[entries])


@pytest.mark.parametrize("generator", ["philox", "fast"])
def test_the_rows_are_those_that_the_trajectories_show(generator):
    result = load_test_model("claims").run(
        sweep={"rate": [0.2, 30]}, steps=50, paths=3001, keep_paths=3001, generator=generator
    )
    capital, paid, claims = np.moveaxis(result["trajectory"], (1, 2), (0, 3))
    scenario, path, step = np.nonzero(np.diff(claims) > 0)
    expected = {"path": path, "step": step, "scenario": scenario}
    expected |= {"time": step * result.attrs["dt"], "size": paid[scenario, path, step + 1]}
    assert len(path) > 5000
    pandas.testing.assert_frame_equal(
        result.records("claim"), pandas.DataFrame(expected), check_exact=True
    )
    assert_same_bits(result.records("opening").capital, capital[..., 0].ravel())
    assert not result.records("opening").step.any()
    endings, has_stopped = result.records("ending"), result["status"] == 1
    assert_same_bits(endings.step + 1, result["stop_step"][has_stopped])
    assert_same_bits(endings.capital, capital[..., -1][has_stopped])
    assert_same_bits(endings.undefined, np.full(len(endings), np.nan))


def test_a_failed_path_keeps_its_rows():
    result = load_test_model("claims").run(
        parameters={"poison": 1.2, "ruin": -1e9}, paths=2000, quiet=True
    )
    assert np.array_equal(result.records("ending").path, np.flatnonzero(result["status"] == 2))
    assert len(result.records("ending")) > 100


@pytest.mark.parametrize(
    "options",
    [
        {"backend": "cpu", "simd": "scalar", "threads": 1},
        {"batch": 1024, "threads": 3},
        {"observe_every": 7, "skewness": True},
        {"no_paths": True, "no_reduce": True},
        {"output": "claims.h5", "checkpoint": 0.001},
    ],
)
def test_how_the_paths_are_run_changes_no_byte(options):
    model, common = load_test_model("claims"), {"sweep": {"rate": [0.3, 4]}, "paths": 5000}
    assert_same_tables(model.run(**common, **options), model.run(**common))
    assert not list(Path().glob("*.records"))


@pytest.mark.parametrize(
    "paths, parameters",
    [
        (1000, {"every": 999, "rows": 1_500_000, "when": 2}),  # two paths write most
        (4096, {"rows": 400, "when": 0}),  # all paths at one step
        (2000, {"rows": 0, "level": -1e9}),  # all paths at every step
        (40000, {"rows": 0, "level": 3}),  # hardly any
    ],
)
def test_no_row_is_dropped_or_doubled_however_they_fall(paths, parameters):
    steps = 600 if parameters["rows"] == 0 and paths == 2000 else 6
    options = {"paths": paths, "steps": steps, "parameters": parameters, "observe_every": 2}
    options |= {"sweep": {"volatility": [1, 1.1]}, "bins": {"steps": "-9:9:3"}, "quiet": True}
    result = load_test_model("bursts").run(**options)
    assert_numbered(result)
    assert len(result.records("never")) == 0
    # A job that is run again for its rows adds nothing to the other results.
    plain = load_test_model("bursts").run(**options, no_records=True)
    for name in ("final", "time_mean", "tally_steps_mean"):
        assert_same_bits(result[name], plain[name], name)


@pytest.mark.parametrize(
    "paths, parameters",
    [
        (1, {"rate": 900_000}),  # one path fills the buffer, and pauses
        (3000, {"rate": 300}),  # all do
        (3000, {"rate": 200, "flood": 1_100_000}),  # one call overflows it while others have paused
    ],
)
def test_a_step_that_repeats_records_in_each_call(paths, parameters):
    options = {"paths": paths, "steps": 2, "parameters": parameters, "quiet": True}
    options |= {"bins": {"waits": "0:1:2"}}
    result = load_test_model("arrivals").run(**options)
    assert_numbered(result)
    rows = result.records("row")
    assert np.array_equal(rows.step, rows.time > 0.5)
    mean = paths * parameters["rate"]
    assert abs(len(rows) - parameters.get("flood", 0) - mean) < 4.5 * np.sqrt(mean)
    plain = load_test_model("arrivals").run(**options, no_records=True)
    for name in ("final", "tally_waits_mean"):
        assert_same_bits(result[name], plain[name], name)


def test_a_kill_within_a_step_changes_no_byte():
    words = [ARRIVALS, "--paths", 1024, "--steps", 1, "--set", "rate=4000"]
    command("run", *words, "-o", "whole.h5")
    interrupt(*words, how=signal.SIGKILL)
    command("resume", "cut.h5", "--model", ARRIVALS)
    assert_same_results(manypaths.open("cut.h5"), manypaths.open("whole.h5"))


def test_memory_does_not_grow_with_the_rows():
    def peak(rows):
        words = [PROGRAM, "run", BURSTS, "--paths", "1", "--steps", "2", "--set", f"rows={rows}"]
        words += ["-o", "rows.h5", "--force", "--backend", "cpu", "--quiet"]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss * 1024

    assert peak(6_000_000) < peak(1_000_000) + 40e6  # the further rows take 200 MB


@pytest.mark.parametrize(
    "options",
    [
        {"sensitivity": "volatility", "differences": True},
        {"check_step": True},
        {"tolerance": {"x": 0.01}},
    ],
)
def test_paths_that_only_serve_a_method_record_nothing(options):
    model = load_test_model("bursts")
    result = model.run(steps=8, quiet=True, **options)
    assert_same_tables(result, model.run(steps=8, paths=result.attrs["paths"], quiet=True))


def test_paths_keep_their_numbers():
    model = load_test_model("claims")
    whole = model.run(paths=3000).records("claim")
    part = model.run(first_path=1234, paths=100).records("claim")
    assert np.array_equal(part, whole[whole.path.between(1234, 1333)])
    assert part.path.dtype == np.int64
    last = model.run(first_path=2**64 - 2, paths=2, quiet=True)
    assert last["record_opening/path"].tolist() == [2**64 - 2, 2**64 - 1]
    apart = model.run(sweep={"rate": [1, 1.5]}, independent=True, paths=50).records("opening")
    assert apart.path.tolist() == 2 * list(range(50))
    assert apart.capital.nunique() == 100


def test_rows_of_parameters_and_saved_states_record_too():
    model = load_test_model("bursts")
    rows = {"rows": np.arange(70) % 5}
    assert_numbered(model.run(path_params=rows, replicates=3, steps=4, quiet=True))
    first = model.run(steps=4, dt=0.25, paths=500, save_state=True, quiet=True)
    second = model.run(steps=4, initial=first, quiet=True)
    joined = pandas.concat([first.records("row"), second.records("row")])
    whole = model.run(steps=8, dt=0.25, paths=500, quiet=True).records("row")
    assert np.array_equal(joined.sort_values("path", kind="stable"), whole)


def test_shards_ranks_and_more_paths_give_the_file_of_one_run():
    command("run", *SWEPT, "--paths", 5000, "-o", "whole.h5")
    whole = manypaths.open("whole.h5")
    for shard in range(3):
        command("run", *SWEPT, "--paths", 5000, "--shard", f"{shard}/3", "-o", f"{shard}.h5")
    command("verify", "1.h5", "--model", CLAIMS, "--all")
    command("merge", "2.h5", "0.h5", "1.h5", "-o", "merged.h5")
    command("run", *SWEPT, "--paths", 1500, "-o", "grown.h5")
    with h5py.File("grown.h5", "a") as file:
        file["record_claim"].attrs["checked"] = 1
    command("resume", "grown.h5", "--model", CLAIMS, "--paths", 5000)
    with h5py.File("grown.h5") as file:
        assert file["record_claim"].attrs["checked"] == 1
    for name in ("merged.h5", "grown.h5"):
        assert_same_results(manypaths.open(name), whole)
        assert_same_bits(manypaths.open(name)["resume/totals"], whole["resume/totals"])
    run_on_ranks("run", *SWEPT, "--paths", 5000, "--batch", 1024, "-o", "ranks.h5")
    assert_same_results(manypaths.open("ranks.h5"), whole)
    assert not list(Path().glob("*.records"))


LONG = [BURSTS, "--paths", 3072, "--steps", 20000, "--set", "level=2.5", "--batch", 1024]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_and_a_resume_change_no_byte(how):
    command("run", *LONG, "-o", "whole.h5")
    interrupt(*LONG, how=how)
    with raises(manypaths.InputError, match="unfinished"):
        manypaths.open("cut.h5", quiet=True).records("row")
    shutil.copy("cut.h5.partial", "alone.h5.partial")
    resumed = json.loads(command("resume", "cut.h5", "--model", BURSTS, "--batch", 2048, "--json"))
    assert resumed["resumed_path_steps"] > 0
    assert_same_results(manypaths.open("cut.h5"), manypaths.open("whole.h5"))
    # Without its spool, a run starts again.
    assert (
        json.loads(command("resume", "alone.h5", "--model", BURSTS, "--json"))["resumed_path_steps"]
        == 0
    )
    assert_same_tables("alone.h5", "whole.h5")
    assert not list(Path().glob("*.records"))


def test_the_readers_show_the_tables():
    summary = command("run", *SWEPT, "--paths", 300, "-o", "claims.h5")
    result = manypaths.open("claims.h5")
    claims = result.records("claim")
    line = f"record claim: {len(claims):,} rows of time, size"
    assert line in summary
    assert line in command("show", "claims.h5")
    assert result.to_dict()["records"]["claim"] == {"rows": len(claims)}
    with h5py.File("claims.h5") as file:
        assert list(file["record_claim"]) == ["path", "step", "scenario", "time", "size"]
    with xarray.open_dataset("claims.h5", group="record_claim") as group:
        assert np.array_equal(group.to_dataframe(), claims)
    text = command("export", "claims.h5", "--what", "records")
    exported = pandas.read_csv(io.StringIO(text), float_precision="round_trip")
    assert np.array_equal(exported[exported.record == "claim"][claims.columns], claims)
    assert exported[exported.record == "opening"]["size"].isna().all()
    assert np.array_equal(exported.rate, np.array([0.3, 4])[exported.scenario])
    described = json.loads(command("describe", CLAIMS, "--json"))
    assert described["records"]["claim"]["columns"] == ["time", "size"]
    with raises(manypaths.InputError, match="it has opening, claim, ending"):
        result.records("claims")


@pytest.mark.parametrize("column, row", [("size", 0), ("step", 2000), ("path", -1)])
def test_an_edited_table_is_found_out(column, row):
    command("run", *SWEPT, "--paths", 3000, "--no-paths", "-o", "claims.h5")
    for extent in (["--all"], ["--sample", 256]):
        command("verify", "claims.h5", "--model", CLAIMS, *extent)
    with h5py.File("claims.h5", "a") as file:
        file["record_claim"][column][row] += 1
    for extent in (["--all"], ["--sample", 256]):
        verdict = json.loads(
            command("verify", "claims.h5", "--model", CLAIMS, *extent, "--json", statuses=[1])
        )
        assert "record_claim" in verdict["difference"]
    assert command("export", "claims.h5", "--what", "records", statuses=[2]) == ""
    command("resume", "claims.h5", "--model", CLAIMS, "--paths", 4000, statuses=[2])


def test_a_run_says_when_it_keeps_no_records():
    model = load_test_model("bursts")
    with raises(manypaths.InputError, match=r"cannot keep the record row.*no_records=True"):
        model.run(total_error={"x": 0.1})
    result = model.run(paths=100, no_records=True, quiet=True)
    assert "records_off" not in codes(result)
    with raises(manypaths.InputError, match="it has none"):
        result.records("row")
    printed = json.loads(command("run", BURSTS, "--paths", 100, "--json"))
    assert "records_off" in {entry["code"] for entry in printed["diagnostics"]}


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ('"number, x"', '"number, step"', "has the columns path, step and scenario already"),
        ('"number, x"', '"number, x/y"', "only letters, digits and _"),
        ("s.written, s.x);", "s.x);", "a number for each of this record's columns"),
    ],
)
def test_a_mistake_in_a_record_is_named(old, new, cause):
    Path("wrong.cpp").write_text(source_of("bursts").read_text().replace(old, new))
    with raises(manypaths.InputError, match=cause):
        manypaths.load("wrong.cpp")


def test_the_manual_s_neuron_records_each_spike_and_keeps_its_vectors():
    Path("neuron.cpp").write_text(examples("records.md", "cpp")[0])
    run_shell(examples("records.md", "sh")[0])
    names = {}
    exec(examples("records.md", "python")[0], names)
    counts = np.bincount(names["spikes"].path, minlength=names["result"].attrs["paths"])
    assert np.array_equal(counts, names["result"]["final"][0, 1])
    assert counts.sum() > len(counts)
