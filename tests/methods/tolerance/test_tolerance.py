"""The search for the count of paths that meets a standard error."""

import manypaths
import numpy as np
import pytest
from support import BACKEND, codes, command


def gbm(**options):
    return manypaths.load("gbm").run(steps=2, outputs="call", backend=BACKEND, **options)


def error_of(values):
    return values.std(ddof=1) / np.sqrt(values.size)


def test_it_stops_at_the_first_of_its_counts_that_meets_the_goal():
    calls = gbm(paths=2**16)["final"][0, 0]
    counts = [1024 * leaves * 2**doubling for doubling in range(4) for leaves in (4, 5, 6, 7)]
    first = next(count for count in counts if error_of(calls[:count]) <= 0.1)
    assert first > counts[0]
    np.testing.assert_array_equal(gbm(tolerance={"call": 0.1})["final"][0, 0], calls[:first])


def test_a_missed_goal_is_taken_up_again_with_a_higher_cap():
    words = ["gbm", "--steps", 2, "--tolerance", "call=0.1", "--backend", BACKEND]
    command("run", *words, "--paths", 4096, "-o", "r.h5", statuses=(4,))
    assert "tolerance_missed" in codes(manypaths.open("r.h5"))
    command("resume", "r.h5", "--paths", "1e6", "--backend", BACKEND)
    assert manypaths.open("r.h5").attrs["paths"] == gbm(tolerance={"call": 0.1}).attrs["paths"]
    assert "--tolerance" not in command("show", "r.h5", "--command")


def test_it_cannot_go_with_shards():
    with pytest.raises(manypaths.InputError, match="needs the paths of all shards"):
        gbm(tolerance={"call": 0.1}, shard=(0, 2))
