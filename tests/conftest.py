"""The package's tests run on the back end that MANYPATHS_TEST_BACKEND names, or else on the CPU.

MANYPATHS_TEST_PLUGINS is the folder of the plugins that were built from tests/models.
"""

import json
import os
import sys

import pytest
from support import BACKEND, command

SKIPPED = 77


def pytest_sessionstart():
    if BACKEND == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif why := json.loads(command("devices", "--json"))["why_no_gpu"]:
        pytest.exit(f"SKIPPED: these tests need a GPU, but {why}", SKIPPED)


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    kept = os.environ.get("MANYPATHS_TEST_CACHE")
    os.environ["MANYPATHS_CACHE"] = kept or str(tmp_path_factory.mktemp("cache"))
    os.environ["MANYPATHS_PYTHON"] = sys.executable
    os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
