"""Warnings, interrupts, progress, threads, forks and other libraries."""

import importlib.util
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import manypaths
import pytest
from support import BACKEND, assert_same_results, in_new_process, load_test_model

ENDLESS = {"paths": 1e10, "no_paths": True, "backend": BACKEND}


def test_warnings_are_filtered_by_kind_and_point_at_the_caller():
    gbm, options = manypaths.load("gbm"), {"paths": 1000, "steps": 2, "parameters": {"strike": 170}}
    with pytest.warns(manypaths.FewHitsWarning) as caught:
        result = gbm.run(outputs="call", **options)
    assert [(str(one.message), one.filename) for one in caught] == [(*result.warnings, __file__)]
    assert (result.diagnostics[0].code, result.diagnostics[0].subjects) == ("few_hits", ["call"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert gbm.run(outputs="call", quiet=True, **options).warnings == result.warnings
        warnings.simplefilter("ignore", manypaths.FewHitsWarning)
        gbm.run(outputs="call", **options)
        with pytest.raises(manypaths.TableDefaultWarning, match=r"tables={'volatility': \.+}"):
            manypaths.load("local_vol").run(paths=1000, steps=2)


def test_failed_paths_are_reported_even_by_a_quiet_run():
    with pytest.warns(manypaths.FailedPathsWarning, match="path 4 by step 10"):
        load_test_model("endings").run(paths=9, steps=20, parameters={"says_failed": 4}, quiet=True)


def test_progress_is_reported_while_other_threads_run():
    """The run ends only once another thread has run Python and the paths have made progress."""
    asked, answered = threading.Event(), threading.Event()
    threading.Thread(target=lambda: asked.wait() and answered.set(), daemon=True).start()

    def follow(done, total):
        asked.set()
        if done > 0 and answered.is_set():
            raise StopIteration(total)

    with pytest.raises(StopIteration) as stop:
        manypaths.load("basket").run(progress=follow, **ENDLESS)
    assert stop.value.value == 2e13


INTERRUPTED = f"""
import os, signal, threading, manypaths, numpy as np
from pytest import raises
signal.signal(signal.SIGINT, signal.default_int_handler)
basket = manypaths.load("basket")
before = basket.run(paths=99, steps=3)["final"]

threading.Timer(1.6, os.kill, (os.getpid(), signal.SIGINT)).start()
with raises(KeyboardInterrupt):
    basket.run(progress=True, output="r.h5", **{ENDLESS})
assert os.path.exists("r.h5.partial") and not os.path.exists("r.h5")
assert (basket.run(paths=99, steps=3)["final"] == before).all()

paths, twin = (basket.start(paths=99, dt=1e-6) for _ in range(2))
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
with raises(KeyboardInterrupt):
    paths.advance(10**9)
twin.advance(paths.step)
assert 0 < paths.step < 10**9 and np.array_equal(paths.state, twin.state)
"""


def test_ctrl_c_ends_a_call_with_its_bar_and_leaves_all_usable():
    assert "path-steps" in in_new_process(INTERRUPTED).stderr


def test_threads_run_at_once_and_get_their_own_results():
    heston = manypaths.load("heston")

    def run(seed):
        return heston.run(paths=5000, steps=9, seed=seed, output=f"{seed}.h5" if seed % 2 else None)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(run, range(16)))
    for seed, result in enumerate(results):
        assert_same_results(result, heston.run(paths=5000, steps=9, seed=seed))


FORKED = f"""
import multiprocessing, os, threading, manypaths
from pytest import raises
gbm = manypaths.load("gbm")
paths = gbm.start(paths=10)

def run(seed):
    return gbm.run(paths=5000, steps=9, seed=seed, quiet=True)

def in_child(check):
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join()
    assert child.exitcode == 0

def population_is_refused():
    global paths
    with raises(RuntimeError, match="after a fork"):
        paths.advance()
    del paths
    if {BACKEND == "cuda"}:
        with raises(manypaths.InputError, match="'spawn'"):
            gbm.run(backend="cuda")

expected = [run(seed)["final"].tobytes() for seed in range(4)]
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert [result["final"].tobytes() for result in pool.map(run, range(4))] == expected
in_child(population_is_refused)

def all_is_refused():
    with raises(RuntimeError, match="forked while"):
        run(0)

def fork_now(done, total):
    in_child(all_is_refused)
    raise StopIteration

with raises(StopIteration):
    gbm.run(progress=fork_now, **{ENDLESS})
"""


def test_a_forked_child_works_or_says_why_not():
    in_new_process(FORKED)


BESIDE = """
import importlib, sys
for name in sys.argv[1:]:
    globals()[name] = importlib.import_module(name)
import os, signal, ssl
handler = signal.getsignal(signal.SIGINT)
mean = manypaths.load("gbm").run(paths=999, steps=3, output=f"{os.getpid()}.h5", quiet=True)
if "h5py" in sys.argv:
    assert (h5py.File(mean.file)["final"][...] == mean["final"]).all()
if "netCDF4" in sys.argv:
    assert (netCDF4.Dataset(mean.file)["final"][...] == mean["final"]).all()
if "torch" in sys.argv:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    assert torch.tensor(mean["final"], device=device).max().item() == mean["final_max"].max()
if "jax" in sys.argv:
    assert jax.numpy.asarray(mean["final_count"]).min() == 999
assert (manypaths.load("gbm").run(paths=999, steps=3, quiet=True)["final"] == mean["final"]).all()
assert signal.getsignal(signal.SIGINT) is handler
"""


@pytest.mark.parametrize("order", [1, -1])
def test_it_lives_beside_other_libraries(order):
    others = [
        name for name in ("h5py", "netCDF4", "torch", "jax") if importlib.util.find_spec(name)
    ]
    assert others
    assert in_new_process(BESIDE, *["manypaths", *others][::order]).stdout == ""
