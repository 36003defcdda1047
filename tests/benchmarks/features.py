"""What calendars, tallies, records and large fields cost."""

import statistics
import time
from pathlib import Path

import numpy as np
from commands import ON_GPU, median, run

RATE = "path_steps_per_second"
THREADS = "" if ON_GPU else "--threads 1"


def calendars():
    paths = f"--paths {'2^22' if ON_GPU else '2^13'} {THREADS}"
    dates = np.sort(np.random.default_rng(1).choice(np.arange(1, 365), 19, replace=False))
    twenty = "--times " + ",".join(f"{day}/365" for day in [*dates, 365])
    weekdays = "--times " + ",".join(f"{day}/365" for day in range(1, 366) if day % 7 < 5)
    for model in ("basket", "basket --generator fast", "gbm", "heston"):
        for name, grid in [
            ("20 dates, and steps of at most 1/2000", f"{twenty} --max-dt 1/2000"),
            ("20 dates alone", twenty),
            ("the weekdays of a year", weekdays),
        ]:
            steps = run(f"{model} --paths 1 {grid}")["steps"]
            even, uneven = (
                median(RATE, f"{model} {paths} {way}") for way in (f"--steps {steps}", grid)
            )
            print(
                f"{model}, {name}: {uneven:.3g} a second, {uneven / even:.0%} of {steps} even steps"
            )


def photons_by_hand(photons, optics):
    """Photons a second, the weight absorbed and the reflectance, for each way of photon_slab.cu."""
    import cupy  # only a machine with a GPU has it

    source = Path(__file__).with_name("photon_slab.cu").read_text()
    ways = [f"photons_{real}_{copies}" for real in ("double", "float") for copies in (0, 1, 32)]
    module = cupy.RawModule(code=source, backend="nvcc", options=("-std=c++17",))
    for way in ways:
        kernel = module.get_function(way)
        times = []
        for _ in range(3):
            mesh, sums = cupy.zeros(32 * 100 * 100), cupy.zeros(2)
            cupy.cuda.Device().synchronize()
            begun = time.monotonic()
            kernel(
                (4096,), (256,), (np.int64(photons // 2**20), *map(np.float64, optics), mesh, sums)
            )
            cupy.cuda.Device().synchronize()
            times.append(time.monotonic() - begun)
        yield (
            way,
            photons / statistics.median(times),
            float(mesh.sum()) / photons,
            float(sums[0]) / photons,
        )


def tallies():
    photons = 2**28 if ON_GPU else 2**20
    for name, optics in [("tissue", (1, 100, 0.9, 0.2)), ("a thin slab", (10, 90, 0.75, 0.02))]:
        names = ("absorption", "scattering", "anisotropy", "thickness")
        slab = f"photon_slab --paths {photons} {THREADS} "
        slab += " ".join(f"--set {key}={value}" for key, value in zip(names, optics, strict=True))
        bins = f"--bins absorbed.r=0:{2 * optics[3]}:100 --bins absorbed.z=0:{optics[3]}:100"
        for options in ("--generator philox", "--generator fast", "--fast"):
            without, scored = (
                photons / median("simulate_seconds", f"{slab} {options} {way}")
                for way in ("", bins)
            )
            print(
                f"{name}, {options}: {without:.3g} photons a second; "
                f"with a map {scored:.3g} ({scored / without:.0%})"
            )
        ours = run(f"{slab} {bins}")["scenarios"][0]
        absorbed, reflected = ours["tallies"]["absorbed"], ours["outputs"]["reflectance"]
        for way, rate, inside, reflectance in photons_by_hand(photons, optics) if ON_GPU else []:
            assert abs(reflectance - reflected["mean"]) < 8 * reflected["std_error"], way
            assert (
                inside == 0 or abs(inside - absorbed["total"]) < 8 * absorbed["total_std_error"]
            ), way
            print(f"  by hand, {way}: {rate:.3g}")


def records():
    plain = Path(__file__).parent / "users/hodgkin_huxley.cpp"
    source = plain.read_text().replace("MP_OUTPUTS", 'MP_RECORDS((spike, "time", "")); MP_OUTPUTS')
    Path("spikes.cpp").write_text(
        source.replace("s.fired += 1;", "s.fired += 1; in.record(spike, in.time());")
    )
    options = f"--paths {'2^22' if ON_GPU else '2^16'} {THREADS} -o r.h5"
    without, recorded = (
        [run(f"{model} {options}") for _ in range(3)] for model in (plain, "spikes.cpp")
    )
    print(f"a neuron that records {recorded[0]['records']['spike']['rows']:,} spikes:")
    for key in ("simulate_seconds", "seconds"):
        before, after = (
            statistics.median(one[key] for one in runs) for runs in (without, recorded)
        )
        print(f"  {key}: {after:.3f} against {before:.3f} ({before / after:.0%})")


def large_field():
    import h5py  # the other parts do without it

    nodes = {
        "time": np.linspace(0, 864000, 128),
        "lat": np.linspace(-60, 60, 2048),
        "lon": np.linspace(-180, 180, 2048),
    }
    values = np.broadcast_to(np.random.default_rng(1).random((2048, 2048), "f4"), (128, 2048, 2048))
    np.save("u.npy", values)
    with h5py.File("u.h5", "w") as file:
        file["u"] = values
        for name, points in nodes.items():
            np.save(name, points)
            file[name] = points
    for file, names in [("u.npy", "time.npy,lat.npy,lon.npy"), ("u.h5", "time,lat,lon,u")]:
        begun = time.monotonic()
        np.fromfile(file, "u1")
        reading = time.monotonic() - begun
        result = run(f"drifter --table u={file}:{names} --paths 1024 -o r.h5", "cpu")
        print(
            f"{file}, 2.1 GB: a run takes {result['seconds']:.2f} s "
            f"and {result['peak']:.0f} MB, and writes {result['bytes'] / 1e3:.0f} kB; "
            f"numpy.fromfile takes {reading:.2f} s"
        )


for part in (calendars, tallies, records, large_field):
    part()
