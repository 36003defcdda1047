"""Paths that are steered."""

import gc

import manypaths
import numpy as np
import pytest
from support import BACKEND, assert_same_bits, load_test_model

SURFACE = ([0, 0.7, 50], [50, 100, 200], [[0.4, 0.2, 0.1], [0.3, 0.25, 0.2], [0.1, 0.2, 0.3]])
PIECES = [0, 1, 2, 7, 54, 3, 70]


def start(model, **options):
    return manypaths.load(model).start(**{"paths": 1002, "dt": 0.01, "backend": BACKEND, **options})


def assert_pieces_give_one_run(model, pieces, **options):
    options = {"paths": 1002, "dt": 0.01, "seed": 5, **options}
    paths = model.start(backend=BACKEND, **options)
    for steps in pieces:
        paths.advance(steps)
        paths.observe()
    if "exercise_time" in paths.outputs:
        options["train_paths"] = 0
    run = model.run(steps=sum(pieces), save_state=True, backend="cpu", **options)
    assert (paths.step, paths.outputs, paths.backend) == (sum(pieces), run.outputs, BACKEND)
    assert_same_bits(paths.observe(), run["final"][0])
    assert_same_bits(paths.status, run["status"][0])
    good = paths.status != 2
    assert_same_bits(paths.state[:, good], run["state"][0][:, good])
    if "stop_step" in run:
        assert_same_bits(paths.stop_step, run["stop_step"][0])
    return paths


@pytest.mark.parametrize("model", manypaths.models())
@pytest.mark.parametrize("options", [{}, {"generator": "fast", "antithetic": True}])
def test_pieces_give_the_bits_of_one_run(model, options):
    assert_pieces_give_one_run(manypaths.load(model), PIECES, **options)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("local_vol", {"tables": {"volatility": SURFACE}, "first_path": 2**40}),
        ("local_vol", {"tables": {"volatility": SURFACE}, "params_memory": "constant"}),
        ("gbm", {"path_params": {"volatility": np.linspace(0.1, 0.5, 334)}, "replicates": 3}),
        ("gbm", {"precision": "single", "outputs": ["call", "state"]}),
        ("heston", {"initial": np.full((2, 1002), 0.1)}),
    ],
)
def test_so_they_do_with_inputs_and_beyond_the_default_steps(model, options):
    assert_pieces_give_one_run(manypaths.load(model), [3, 1997, 1, 1500], **options)


@pytest.mark.parametrize("pieces", [[9, 1, 5], PIECES])
def test_paths_fail_as_in_one_run(pieces):
    parameters = {"says_failed": 1, "goes_nan": 2, "bad_output": 3}
    paths = assert_pieces_give_one_run(load_test_model("endings"), pieces, parameters=parameters)
    assert list(np.flatnonzero(paths.status == 2)) == [1, 2, 3]
    with pytest.warns(manypaths.FailedPathsWarning, match="3 of 1,002"):
        paths.observe()
    paths.state = paths.state
    paths.select(paths.status != 2)
    assert len(paths) == 999


def test_a_population_goes_on_from_a_result():
    well = manypaths.load("double_well")
    paths = well.start(initial=well.run(paths=500, steps=40, dt=0.01, seed=2, save_state=True))
    paths.advance(60)
    assert_same_bits(paths.observe(), well.run(paths=500, steps=100, dt=0.01, seed=2)["final"][0])


def test_an_assigned_state_steps_as_an_initial_one():
    states = np.random.default_rng(0).uniform(0, 0.1, (2, 1002))
    expected = manypaths.load("heston").run(initial=states, steps=9, dt=0.01)["final"][0]
    whole, in_parts = start("heston"), start("heston")
    whole.state = states
    in_parts.state[0] = states[0] / 2
    in_parts.state *= 2
    in_parts.state["variance", ::2] = states[1, ::2]
    in_parts.state[-1:, 1::2] = states[1:, 1::2]
    for paths in (whole, in_parts):
        assert_same_bits(paths.observe("variance"), states[1])
        paths.advance(9)
        assert_same_bits(paths.observe(), expected)


def test_labelled_states_are_assigned_by_name():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"variance": [3.0, 4], "log_return": [1.0, 2]})
    for key, values, expected in [
        (None, frame, [[1, 2], [3, 4]]),
        (None, frame.T, [[1, 2], [3, 4]]),
        (np.s_[:], frame.iloc[0], [[1, 1], [3, 3]]),
        (np.s_[:, 1], frame.iloc[1], [[0, 2], [0, 4]]),
        (["variance", "log_return"], frame.T.to_numpy(), [[1, 2], [3, 4]]),
        ("variance", frame["log_return"], [[0, 0], [1, 2]]),
    ]:
        paths = start("heston", paths=2, parameters={"v0": 0})
        if key is None:
            paths.state = values
        else:
            paths.state[key] = values
        assert paths.state.tolist() == expected
    with pytest.raises(manypaths.InputError, match="labelled"):
        paths.state = frame.rename(columns={"variance": "v"})


def test_an_assignment_that_would_change_nothing_is_refused():
    paths = start("heston")
    for target, name in [(paths, "dt"), (paths, "parameters"), (paths.state, "variance")]:
        with pytest.raises(AttributeError, match=name):
            setattr(target, name, 1)
    with pytest.raises(TypeError):
        manypaths.load("heston").parameters["xi"] = 1


@pytest.mark.parametrize("count", [1002, 37, 2500])
def test_selected_paths_take_their_states_along_but_not_their_noise(count):
    paths = start("double_well", parameters={"diffusion": 3})
    paths.advance(30)
    state, status, stop_step = paths.state.copy(), paths.status, paths.stop_step
    indices = np.random.default_rng(0).integers(1002, size=count)
    paths.select(indices)
    assert 0 < paths.status.sum() < count
    assert_same_bits(paths.state, state[:, indices])
    assert_same_bits(paths.status, status[indices])
    assert_same_bits(paths.stop_step, stop_step[indices])

    assert paths.restart_stopped() == status[indices].sum()
    assert not paths.status.any() and (paths.stop_step == 30).all()
    twin = start("double_well", parameters={"diffusion": 3}, paths=count)
    twin.advance(30)
    twin.restart_stopped()
    twin.state = paths.state
    for each in (paths, twin):
        each.advance(20)
    assert_same_bits(paths.observe(), twin.observe())
    assert len(np.unique(paths.state[0])) == count


def test_bad_input_changes_nothing():
    paths = load_test_model("lists").start(paths=8, dt=1, backend=BACKEND)
    paths.advance(10)
    before = paths.state.copy()
    for attempt, message in [
        (lambda: setattr(paths, "state", before.T), r"\[number\]\[path\]"),
        (lambda: setattr(paths, "state", before[:, :1]), r"\[number\]\[path\]"),
        (lambda: paths.state.__setitem__((0, 5), np.nan), "path 5: taken is nan"),
        (lambda: paths.state.__setitem__("arrivals.size", 41), "from 0 to 40"),
        (lambda: paths.state.__setitem__(0, [1, 2]), "do not fit"),
        (lambda: paths.state["arrival"], "no state number 'arrival'"),
        (lambda: paths.select([0, 8]), "0 to 8"),
        (lambda: paths.select([-1]), "-1"),
        (lambda: paths.select([0.5]), "indices"),
        (lambda: paths.select(np.zeros(8, bool)), "one or more"),
        (lambda: paths.advance(-1), "whole number"),
        (lambda: paths.advance(np.nan), "whole number"),
        (lambda: paths.advance(2**32), "run out"),
    ]:
        with pytest.raises(manypaths.InputError, match=message):
            attempt()
    with pytest.raises(ValueError, match="read-only"):
        paths.state[0][0] = 1
    assert_same_bits(paths.state, before)
    assert paths.step == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": {"strike": [1, 2]}}, "one scenario"),
        ({"generator": "sobol"}, "generator='sobol'"),
        ({"quantiles": [0.5]}, "quantiles applies to a whole run"),
        ({"paths": 10**10}, "there is room for"),
    ],
)
def test_what_cannot_be_steered_is_refused(options, message):
    with pytest.raises(manypaths.InputError, match=message):
        start("gbm", **options)


def test_paths_with_rows_of_parameters_cannot_be_selected():
    with pytest.raises(manypaths.InputError, match="keeps its row"):
        start("gbm", paths=2, path_params={"spot": [1, 2]}).select([1, 0])


def shared_state(library, paths):
    """The library's array, its address, and a function that copies it to the host."""
    if library == "cupy":
        array = pytest.importorskip("cupy").from_dlpack(paths.state)
        return array, array.data.ptr, array.get
    if library == "torch":
        array = pytest.importorskip("torch").from_dlpack(paths.state)
        return array, array.data_ptr(), lambda: array.cpu().numpy()
    if library == "jax":
        jax = pytest.importorskip("jax")
        jax.config.update("jax_enable_x64", True)
        array = jax.numpy.from_dlpack(paths.state)
        return array, array.unsafe_buffer_pointer(), lambda: np.array(array + 0)
    array = np.from_dlpack(paths.state)
    return array, array.ctypes.data, array.copy


@pytest.mark.parametrize("library", ["cupy", "torch", "jax"] if BACKEND == "cuda" else ["numpy"])
def test_dlpack_shares_the_state(library):
    paths = start("heston")
    _array, address, fetch = shared_state(library, paths)
    paths.advance(5)
    paths.select(np.arange(1002)[::-1])
    assert shared_state(library, paths)[1] == address
    expected = paths.state.copy()
    del paths
    gc.collect()
    start("heston", seed=9).advance(5)
    assert_same_bits(fetch(), expected)


@pytest.mark.skipif(BACKEND != "cuda", reason="needs a GPU")
def test_advance_waits_for_queued_writes():
    torch = pytest.importorskip("torch")
    paths, twin = start("heston"), start("heston")
    state = torch.from_dlpack(paths.state)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        state[1] = 0.25
    paths.advance(3)
    twin.state[1] = torch.full((1002,), 0.25, device="cuda")
    twin.advance(3)
    assert_same_bits(paths.state, twin.state)
