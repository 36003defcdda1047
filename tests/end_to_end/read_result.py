"""Check a three-asset basket result (argument 1) against its JSON (argument 2)."""

import json
import sys
from pathlib import Path

import h5py
import numpy as np
import xarray as xr

result = sys.argv[1]
call = json.loads(Path(sys.argv[2]).read_text())["scenarios"][0]["outputs"]["call"]

with h5py.File(result) as file:
    assert (file.attrs["format"], file.attrs["model"]) == ("manypaths", "basket")
    row = list(file["output"].asstr()).index("call")
    assert file["final"].shape == (1, 5, 5000)
    assert file["final_mean"][0, row] == call["mean"]
    assert np.isclose(file["final"][0, row].var(ddof=1), call["variance"], rtol=1e-12, atol=0)

for engine in ("h5netcdf", "netcdf4"):
    with xr.open_dataset(result, engine=engine) as data:
        assert data["final"].dims == ("scenario", "output", "path")
        assert data["final"].sel(output="call").max().item() == call["max"]
        assert data["final_std_error"].sel(scenario=0, output="call").item() == call["std_error"]
    with xr.open_dataset(result, engine=engine, group="parameters") as parameters:
        assert parameters["spots"].values.tolist() == [[90, 100, 110]]
