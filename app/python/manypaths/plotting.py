"""Draw a manypaths result: histograms, fan charts, survival curves, sweeps, tallies and methods.

`Result.plot` calls this module, and `manypaths plot` runs it as a script. To change a picture, copy
it and run it yourself, for which it stays one file that imports nothing from the package:

    python3 plot.py result.h5 --output figure.pdf --kind fan --outputs price
"""

import argparse
import math
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

try:
    import matplotlib as mpl
    import numpy as np
    from matplotlib.figure import Figure

    if __name__ == "__main__":
        os.environ["HDF5_PLUGIN_PRELOAD"] = "::"  # a file must not make HDF5 load a filter's code
        os.environ["HDF5_USE_FILE_LOCKING"] = "FALSE"
        import h5py
except ImportError as missing:
    if __name__ != "__main__":
        raise
    print(
        f"plot needs the Python package {missing.name}, which {sys.executable} lacks; install it "
        "with 'pip install h5py matplotlib' or 'apt install python3-h5py python3-matplotlib', "
        "or set MANYPATHS_PYTHON",
        file=sys.stderr,
    )
    sys.exit(3)

Axes = Any
Array = Any

MOST_PATHS = 1_000_000  # read for a histogram that the file does not hold
MOST_SAMPLE_PATHS = 12
MOST_INPUTS = 12  # of a plot of Sobol indices, which keeps those with the largest totals
# Okabe and Ito's colours stay distinct to colour-blind readers.
DISTINCT = ["#0072B2", "#D55E00", "#009E73", "#CC79A7"]
LEVEL_PANELS = [
    ("level_mean", "size of the correction, ± two standard errors"),
    ("level_variance", "its variance; dashed, that of the value"),
    ("level_count", "paths"),
]


class PlotError(ValueError):
    """A picture that this result cannot give."""


def refuse(message: str) -> NoReturn:
    raise PlotError(message)


def literal(text: str) -> str:
    """Keep a name from being read as a formula, or hidden from the legend."""
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def set_title(axes: Axes, *parts: str) -> None:
    axes.set_title("; ".join(filter(None, parts)), fontsize="small")


def error_bar_style(colour: Any, label: str) -> dict[str, Any]:
    return {"fmt": "o-", "ms": 4, "capsize": 2, "color": colour, "label": label}


def colours(count: int) -> list[Any]:
    if count <= len(DISTINCT):
        return DISTINCT[:count]
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.9, count)))


@dataclass
class Source:
    """A result. Its datasets may be arrays, or h5py's, of which only the parts in use are read."""

    file: Mapping[str, Array]
    attrs: Mapping[str, Any]
    outputs: list[str]
    swept: dict[str, Array]
    labels: list[str]
    table_axes: dict[str, list[str]]
    scenarios: list[int] = field(default_factory=list)  # those to draw

    def label(self, scenario: int) -> str:
        if self.labels:
            return literal(self.labels[scenario])
        return literal(", ".join(f"{name} {v[scenario]:g}" for name, v in self.swept.items()))

    def tallies(self) -> dict[str, list[str]]:
        """The axes of each tally, by their full names."""
        found: dict[str, list[str]] = {}
        for line in self.attrs.get("bins", "").splitlines():
            found.setdefault(line.partition(".")[0], []).append(line.partition("=")[0])
        return found

    def node_panels(self) -> list[tuple[str, int]]:
        """Each table that has derivatives, with each output."""
        tables = self.attrs.get("table_sensitivities", "").splitlines()
        return [(table, output) for output in range(len(self.outputs)) for table in tables]

    def island_estimate(self) -> str:
        """What a filter or splitting estimates; empty for a run."""
        return {"filter": "log_likelihood", "split": "probability"}.get(
            self.attrs.get("method", ""), ""
        )

    def curves(self) -> list[tuple[int, Any, str]]:
        """Each chosen scenario with its colour and its label."""
        pairs = zip(self.scenarios, colours(len(self.scenarios)), strict=True)
        return [(scenario, colour, self.label(scenario)) for scenario, colour in pairs]


def draw_histogram(axes: Axes, result: Source, output: int) -> None:
    tallest = []
    for scenario, colour, label in result.curves():
        if "final_histogram" in result.file:
            counts = result.file["final_histogram"][scenario, output]
            edges = result.file["final_histogram_edges"][scenario, output]
        else:
            values = result.file["final"][scenario, output, :MOST_PATHS]
            counts, edges = np.histogram(values[np.isfinite(values)], bins=64)
        if counts.sum() == 0:
            continue
        if edges[-1] == edges[0]:
            counts, edges = counts[:1] + 1, edges[0] + np.array([-0.5, 0.5])
        used = np.flatnonzero(counts)[-1] + 1
        density = counts[:used] / counts.sum() / np.maximum(np.diff(edges)[:used], 1e-300)
        axes.stairs(density, edges[: used + 1], color=colour, label=label)
        axes.stairs(density, edges[: used + 1], color=colour, fill=True, alpha=0.15)
        tallest.append(np.sort(density)[-2:])
    # A spike, such as a payoff's zeros, would flatten everything else.
    if any(len(top) == 2 and top[1] > 5 * top[0] > 0 for top in tallest):
        axes.set_yscale("log")
    axes.set(xlabel=literal(result.outputs[output]), ylabel="probability density")


def draw_fan(axes: Axes, result: Source, output: int) -> None:
    file = result.file
    time = file["time"][:]
    meaning = "mean ± one standard deviation"
    for scenario, colour, label in result.curves():
        middle = file["time_mean"][scenario, output]
        spread = np.sqrt(file["time_variance"][scenario, output])
        bands = [(middle - spread, middle + spread)]
        if "time_quantile" in file and len(file["level"]) > 1:
            levels, values = file["level"][:], file["time_quantile"][scenario, output].T
            bands = [(values[i], values[-1 - i]) for i in range(len(levels) // 2)]
            middle = values[list(levels).index(0.5)] if 0.5 in levels else middle
            ranges = [f"{levels[i]:.9g} to {levels[-1 - i]:.9g}" for i in range(len(bands))]
            meaning = f"{'median' if 0.5 in levels else 'mean'}, and quantiles {', '.join(ranges)}"
        for low, high in bands:
            axes.fill_between(time, low, high, color=colour, alpha=0.18, linewidth=0)
        if "trajectory" in file and len(result.scenarios) <= 2:
            kept = file["trajectory"].shape[3]
            stride = math.ceil(kept / MOST_SAMPLE_PATHS)
            paths = file["trajectory"][scenario, output, :, ::stride]
            axes.plot(time, paths, color=colour, alpha=0.4, linewidth=0.5)
        axes.plot(time, middle, color=colour, linewidth=2, label=label)
    axes.set(xlabel="time", ylabel=literal(result.outputs[output]))
    axes.margins(x=0)
    set_title(axes, meaning)


def draw_survival(axes: Axes, result: Source, _output: int) -> None:
    file = result.file
    for scenario, colour, label in result.curves():
        if "time_running" in file:
            time, alive = file["time"][:], file["time_running"][scenario] / result.attrs["paths"]
        else:
            status = file["status"][scenario, :MOST_PATHS]
            ends = np.sort(file["stop_step"][scenario, :MOST_PATHS][status != 0])
            steps = result.attrs["first_step"] + np.linspace(0, result.attrs["steps"], 400)
            time = steps * result.attrs["dt"]
            if "calendar/start" in file:
                time = np.interp(steps, file["calendar/first_step"][:], file["calendar/start"][:])
            alive = 1 - np.searchsorted(ends, steps, side="right") / len(status)
        unfinished = f"{100 * alive[-1]:.3g}% unfinished"
        axes.plot(
            time, alive, color=colour, label=f"{label}: {unfinished}" if label else unfinished
        )
    axes.set(xlabel="time", ylabel="share of paths still running", ylim=(0, 1.02))
    axes.margins(x=0)


def draw_sweep(axes: Axes, result: Source, output: int) -> None:
    """One curve along the parameter with the most values, for each setting of the others."""
    file, swept = result.file, result.swept
    along = max(swept, key=lambda name: len(set(swept[name])))
    groups: dict[str, list[int]] = {}
    for scenario in np.argsort(swept[along], kind="stable"):
        others = [f"{name} {values[scenario]:g}" for name, values in swept.items() if name != along]
        groups.setdefault(literal(", ".join(others)), []).append(scenario)
    if estimate := result.island_estimate():
        mean, meaning = file[f"{estimate}_mean"][:], estimate.replace("_", "-")
        error, unfinished = file[f"{estimate}_ci95"][:, 1] - mean, np.zeros(len(mean))
        axes.set_yscale("log" if estimate == "probability" and mean.max() > 0 else "linear")
    else:
        mean, error = file["final_mean"][:, output], 1.96 * file["final_std_error"][:, output]
        ended, meaning = file["stopped"][:] + file["failed"][:], f"mean {result.outputs[output]}"
        unfinished = (1 - ended / result.attrs["paths"]) * result.attrs["can_stop"]
        unfinished *= not result.attrs.get("repeats_steps") or file["stopped"][:].any()
    for (label, members), colour in zip(groups.items(), colours(len(groups)), strict=True):
        x = swept[along][members]
        axes.errorbar(x, mean[members], error[members], **error_bar_style(colour, label))
        for scenario in (member for member in members if unfinished[member] >= 0.001):
            point = (swept[along][scenario], mean[scenario])
            axes.plot(*point, "o", ms=6, color=colour, markerfacecolor="white", zorder=3)
            note = f"{100 * unfinished[scenario]:.2g}% unfinished"
            axes.annotate(
                note, point, (7, 0), textcoords="offset points", fontsize="small", va="center"
            )
    axes.set(xlabel=literal(along), ylabel=literal(meaning))
    set_title(axes, "bars are 95% intervals")


def draw_tally(axes: Axes, result: Source, tally: int) -> None:
    """A profile or a heat map over the last axes that have bins. Any others are summed over."""
    file = result.file
    name, names = list(result.tallies().items())[tally]
    binned = [axis for axis in names if len(file[axis]) > 1] or names[-1:]
    edges = [drawable(file[f"{axis}.edge"][:]) for axis in binned[-2:]]
    labels = [literal(axis.partition(".")[2]) for axis in binned]
    shape, meaning = [len(bounds) - 1 for bounds in edges], literal(f"{name} in each bin, per path")
    if len(edges) == 1:
        for scenario, colour, label in result.curves():
            mean = file[f"tally_{name}_mean"][scenario].ravel()
            margin = 2.04 * file[f"tally_{name}_std_error"][scenario].ravel()
            band = {"baseline": mean - margin, "fill": True, "alpha": 0.25}
            axes.stairs(mean + margin, edges[0], color=colour, **band)
            axes.stairs(mean, edges[0], baseline=None, color=colour, label=label)
        axes.set(xlabel=labels[0], ylabel=meaning)
        set_title(axes, "bands are 95% intervals")
        return
    scenario = result.scenarios[0]
    mean = file[f"tally_{name}_mean"][scenario].reshape(-1, *shape).sum(axis=0)
    top = mean.max()
    scale = mpl.colors.LogNorm(1e-4 * top, top) if mean.min() >= 0 and top > 0 else None
    mesh = axes.pcolormesh(edges[1], edges[0], mean, norm=scale, rasterized=True)
    axes.figure.colorbar(mesh, ax=axes, label=meaning)
    axes.set(xlabel=labels[-1], ylabel=labels[-2])
    summed = f"summed over {', '.join(labels[:-2])}" if labels[:-2] else ""
    set_title(axes, result.label(scenario), summed)


def draw_nodes(axes: Axes, result: Source, panel: int) -> None:
    """A curve or a heat map over the last axes that have several nodes, summed over any others."""
    file = result.file
    table, output = result.node_panels()[panel]
    names = [f"{table}.{axis}" for axis in result.table_axes[table]]
    varied = [axis for axis in names if len(file[axis]) > 1] or names[-1:]
    nodes = [file[axis][:] for axis in varied[-2:]]
    labels = [literal(axis.rpartition(".")[2]) for axis in varied]
    meaning = literal(f"derivative of {result.outputs[output]} by each node of {table}")
    means = file[f"sensitivity_{table}_mean"]
    if len(nodes) == 1:
        for scenario, colour, label in result.curves():
            error = 2.04 * file[f"sensitivity_{table}_std_error"][scenario, output].ravel()
            axes.errorbar(
                nodes[0], means[scenario, output].ravel(), error, **error_bar_style(colour, label)
            )
        axes.set(xlabel=labels[0])
        set_title(axes, f"{meaning}; bars are 95% intervals")
        return
    scenario = result.scenarios[0]
    mean = means[scenario, output].reshape(-1, *map(len, nodes)).sum(axis=0)
    top = np.abs(mean).max() or 1
    style = {"cmap": "RdBu_r", "vmin": -top, "vmax": top, "shading": "nearest", "rasterized": True}
    axes.figure.colorbar(axes.pcolormesh(nodes[1], nodes[0], mean, **style), ax=axes)
    axes.set(xlabel=labels[-1], ylabel=labels[-2])
    summed = f"summed over {', '.join(labels[:-2])}" if labels[:-2] else ""
    set_title(axes, meaning, result.label(scenario), summed)


def draw_levels(axes: Axes, result: Source, panel: int) -> None:
    """An output has three panels: each level's correction, its variance and its paths."""
    file, (output, which) = result.file, divmod(panel, len(LEVEL_PANELS))
    name, meaning = LEVEL_PANELS[which]
    steps = result.attrs["steps"] * 2 ** file["step_level"][:]
    for scenario, colour, label in result.curves():
        values = np.abs(file[name][scenario, output])
        error = 2 * file["level_std_error"][scenario, output] if name == "level_mean" else None
        axes.errorbar(steps, values, error, **error_bar_style(colour, label))
        if name == "level_variance":
            axes.plot(steps, file["level_value_variance"][scenario, output], "--", color=colour)
    axes.set_xscale("log", base=2)
    axes.set(xlabel="steps", yscale="log" if values.max() > 0 else "linear")
    set_title(axes, literal(f"{result.outputs[output]}: {meaning}"))


def draw_filter(axes: Axes, result: Source, panel: int) -> None:
    """Where the data surprise the model, and how many particles are left there."""
    name = ("time_log_likelihood", "time_effective_sample_size")[panel]
    time = result.file["time"][:]
    for scenario, colour, label in result.curves():
        axes.plot(time, result.file[name][scenario], "o-", ms=3, color=colour, label=label)
        collapsed = np.flatnonzero(result.file["time_collapsed"][scenario])
        if collapsed.size > 0:
            axes.axvline(time[collapsed[0]], color=colour, linestyle=":", label="first collapse")
    meaning = ("log-likelihood of each observation", "effective particles an island")[panel]
    axes.set(xlabel="time", ylabel=meaning)
    if panel == 1:
        axes.set_ylim(bottom=0)


def draw_split(axes: Axes, result: Source, _output: int) -> None:
    level = result.file["score_level"][:]
    for scenario, colour, label in result.curves():
        mean = result.file["level_probability_mean"][scenario]
        error = 2 * result.file["level_probability_std_error"][scenario]
        seen = mean > 0
        axes.errorbar(level[seen], mean[seen], error[seen], **error_bar_style(colour, label))
    axes.set(xlabel="level of the score", ylabel="probability of reaching it", yscale="log")
    set_title(axes, "bars are two standard errors")


def draw_exercise(axes: Axes, result: Source, _output: int) -> None:
    file, dates = result.file, result.file["exercise/date"][:]
    has_times = "final" in file and {"value", "exercise_time"} <= set(result.outputs)
    for scenario, colour, label in result.curves():
        share = file["exercise/in_the_money"][scenario]
        axes.plot(dates, share, "--", color=colour, label="" if has_times else label)
        if has_times:
            value, time = (
                file["final"][scenario, result.outputs.index(name), :MOST_PATHS]
                for name in ("value", "exercise_time")
            )
            counts = np.searchsorted(np.sort(time[value > 0]), dates * (1 + 1e-6))
            axes.step(dates, counts / len(time), where="post", color=colour, label=label)
    axes.set(xlabel="time", ylabel="share of paths", ylim=(0, 1.02))
    solid = "solid: exercised by then; " if has_times else ""
    set_title(axes, f"{solid}dashed: in the money")


def sobol_inputs(result: Source, stage: str, output: int) -> list[tuple[str, dict[str, Array]]]:
    """Each input of the first scenario, with the means and the errors of its indices."""
    file, place = result.file, (result.scenarios[0], output)

    def pair(kind: str) -> Array:
        """An index without an error bar could be anything, so it is not drawn."""
        mean, error = (file[f"{stage}_{kind}_{end}"][place] for end in ("mean", "std_error"))
        return np.array([np.where(np.isnan(error), np.nan, mean), error])

    names = [line.partition("=")[0] for line in result.attrs["draw"].splitlines()]
    first, total = pair("sobol_first"), pair("sobol_total")
    inputs = [
        (literal(name), {"first order": first[..., i], "total": total[..., i]})
        for i, name in enumerate(names)
    ]
    if f"{stage}_noise_share_mean" in file:
        inputs.append(("(noise)", {"total": pair("noise_share")}))
    if len(inputs) > MOST_INPUTS:
        inputs.sort(key=lambda entry: -np.nan_to_num(entry[1]["total"][0]).max())
    return inputs[:MOST_INPUTS]


def set_sobol_title(axes: Axes, result: Source, output: int, meaning: str) -> None:
    if result.attrs["has_totals_of_mean"]:
        meaning += "; totals are of the mean"
    set_title(axes, literal(result.outputs[output]), result.label(result.scenarios[0]), meaning)


def draw_sobol(axes: Axes, result: Source, output: int) -> None:
    inputs = sobol_inputs(result, "final", output)
    for order, shift, colour in (("first order", -0.2, DISTINCT[0]), ("total", 0.2, DISTINCT[1])):
        rows = [(row, *own[order]) for row, (_, own) in enumerate(inputs) if order in own]
        places, mean, error = np.transpose(rows)
        axes.barh(places + shift, mean, 0.4, xerr=2 * error, color=colour, capsize=2, label=order)
    axes.set_yticks(range(len(inputs)), [name for name, _ in inputs])
    axes.set(xlabel="share of the variance", ylim=(len(inputs) - 0.5, -0.5))
    set_sobol_title(axes, result, output, "bars are two standard errors")


def draw_sobol_over_time(axes: Axes, result: Source, output: int) -> None:
    inputs, time = sobol_inputs(result, "time", output), result.file["time"][:]
    for (name, own), colour in zip(inputs, colours(len(inputs)), strict=True):
        for number, (order, (mean, error)) in enumerate(own.items()):
            style = "--" if order == "total" else "-"
            axes.plot(time, mean, style, color=colour, label=name if number == 0 else "")
            band = (mean - 2 * error, mean + 2 * error)
            axes.fill_between(time, *band, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel="time", ylabel="share of the variance")
    set_sobol_title(axes, result, output, "solid: first order; dashed: total")


def drawable(edges: Array) -> Array:
    """A bin that reaches to infinity is drawn a tenth as wide as the others together."""
    finite = edges[np.isfinite(edges)] if np.isfinite(edges).any() else np.zeros(1)
    margin = np.ptp(finite) / 10 or 1
    return np.clip(edges, finite[0] - margin, finite[-1] + margin)


KINDS: dict[str, tuple[Callable[[Axes, Source, int], None], list[str], str]] = {
    "tally": (draw_tally, [], "--bins"),
    "nodes": (draw_nodes, [], "--sensitivity TABLE"),
    "levels": (draw_levels, ["level_variance"], "--total-error"),
    "filter": (draw_filter, ["time_log_likelihood"], "filter"),
    "split": (draw_split, ["score_level"], "split"),
    "exercise": (draw_exercise, ["exercise/date"], "early exercise"),
    "sobol": (draw_sobol, ["final_sobol_first_mean"], "--sobol-indices"),
    "sobol-time": (
        draw_sobol_over_time,
        ["time_sobol_first_mean"],
        "--sobol-indices, and --observe-every or --observe-at",
    ),
    "survival": (
        draw_survival,
        ["time_running", "stop_step"],
        "a model that stops, with its paths",
    ),
    "fan": (draw_fan, ["time_mean"], "--observe-every or --observe-at"),
    "sweep": (draw_sweep, ["difference_mean"], "--sweep or --scenarios"),
    "histogram": (draw_histogram, ["final_histogram", "final"], "its paths, or --histograms"),
}


def choose_kinds(result: Source, asked: str | None) -> list[str]:
    possible = ["tally"] if result.tallies() else []
    possible += ["nodes"] if result.node_panels() else []
    possible += [kind for kind in KINDS if any(need in result.file for need in KINDS[kind][1])]
    if result.island_estimate():
        possible = [kind for kind in possible if kind != "survival"]
        possible += ["sweep"] if result.swept else []
    if asked is None and result.island_estimate():
        return ["sweep"] if len(result.file["scenario"]) > 8 and result.swept else possible[:2]
    if asked is None:
        return possible[:1] or refuse("the result holds nothing to draw")
    for kind in asked.split(","):
        if kind not in KINDS:
            refuse(f"--kind is {kind!r}, but must be one of {', '.join(KINDS)}")
        if kind not in possible:
            refuse(f"a {kind} plot needs a run with {KINDS[kind][2]}")
    return asked.split(",")


def choose_outputs(result: Source, asked: str | None, kind: str) -> list[int]:
    if kind in ("filter", "split", "exercise") or (kind == "sweep" and result.island_estimate()):
        return [0, 1] if kind == "filter" else [0]
    if kind == "nodes":
        chosen = choose_outputs(result, asked, "histogram")
        return [i for i, (_, output) in enumerate(result.node_panels()) if output in chosen]
    if kind == "levels":
        goal = result.attrs["total_error"].partition("=")[0]
        chosen = choose_outputs(result, asked or goal, "histogram")[: None if asked else 1]
        return [
            output * len(LEVEL_PANELS) + i for output in chosen for i in range(len(LEVEL_PANELS))
        ]
    counts = "time_units" if result.island_estimate() else "time_count"
    names = list(result.tallies()) if kind == "tally" else result.outputs
    is_over_time = kind in ("fan", "sobol-time")
    usable = [i for i in range(len(names)) if not is_over_time or result.file[counts][0, i].any()]
    if asked is None or kind == "survival":
        return usable[-1:] if kind == "survival" else usable[-3:]
    chosen = []
    for name in asked.split(","):
        found = [
            i for i in usable if names[i] == name or names[i].startswith((name + "[", name + "."))
        ]
        chosen += found or refuse(
            f"there is no {'tally' if kind == 'tally' else 'output'} {name!r}; there are "
            + ", ".join(names[i] for i in usable)
        )
    return chosen


def choose_scenarios(count: int, asked: str | None) -> list[int]:
    if asked is None:
        return sorted({round(float(s)) for s in np.linspace(0, count - 1, min(count, 8))})
    if not all(word.isdecimal() and int(word) < count for word in asked.split(",")):
        refuse(f"--scenarios is {asked!r}, but must be numbers from 0 to {count - 1}")
    return [int(word) for word in asked.split(",")]


def add_legend(axes: Axes) -> None:
    """A short legend goes inside the axes, and a long one below, where it hides nothing."""
    entries = len(axes.get_legend_handles_labels()[1])
    if 0 < entries <= 4:
        axes.legend(fontsize="x-small", edgecolor="none")
    elif 4 < entries <= 12:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncol": 2}
        axes.legend(fontsize="x-small", frameon=False, **place)


def draw(
    result: Source,
    kinds: str | None,
    outputs: str | None,
    scenarios: str | None,
    make_figure: Callable[..., Any] = Figure,
) -> Any:
    """Each choice is a list with commas, or None for the default."""
    count = len(result.file["scenario"])
    result.scenarios = choose_scenarios(count, scenarios)
    panels = [
        (kind, output)
        for kind in choose_kinds(result, kinds)
        for output in choose_outputs(result, outputs, kind)
    ]
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = make_figure(figsize=(5 * columns, 3.7 * rows), layout="constrained")
    for number, (kind, output) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, number)
        axes.spines[["top", "right"]].set_visible(False)
        KINDS[kind][0](axes, result, output)
        add_legend(axes)
    each = " a scenario" if count > 1 else ""
    figure.suptitle(literal(f"{result.attrs['model']}, {result.attrs['paths']:,} paths{each}"))
    return figure


def source_of(file: Any) -> Source:
    coordinates = [file[name] for name in file.attrs.get("coordinates", "").split()]
    swept = {own.attrs["parameter"]: own[:] for own in coordinates if "parameter" in own.attrs}
    labels = list(file["scenario_label"].asstr()) if "scenario_label" in file else []
    tables = file.attrs.get("table_sensitivities", "").splitlines()
    axes = {name: file[f"tables/{name}"].attrs["axis_names"].splitlines() for name in tables}
    return Source(file, file.attrs, list(file["output"].asstr()), swept, labels, axes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result")
    parser.add_argument("--output", "-o", required=True)
    for option in ("--kind", "--outputs", "--scenarios"):
        parser.add_argument(option)
    arguments = parser.parse_args()
    mpl.rcParams["pdf.fonttype"] = 42
    with h5py.File(arguments.result, "r") as file:
        try:
            figure = draw(source_of(file), arguments.kind, arguments.outputs, arguments.scenarios)
        except PlotError as error:
            print(error, file=sys.stderr)
            sys.exit(2)
    figure.savefig(arguments.output, dpi=150)


if __name__ == "__main__":
    main()
