"""Books: an axis whose terms and labels come from the rows of one table."""

import csv
import io
import json
import shlex
from pathlib import Path

import manypaths
import numpy as np
import pytest
from support import (
    BACKEND,
    ROOT,
    assert_same_bits,
    assert_same_results,
    assert_within_errors,
    codes,
    command,
    examples,
    run_shell,
    source_of,
)

pandas = pytest.importorskip("pandas")
norm = pytest.importorskip("scipy.stats").norm

CALLS = "id,desk,strike,expiry\n007,Rates,90,0.25\n=A1,Rates,100,0.5\nZoë 3,Credit,110,1\n"
MODEL = source_of("book")
LABELS = ["007", "=A1", "Zoë 3"]
TERMS = {"strike": [90, 100, 110], "expiry": [0.25, 0.5, 1]}
SMALL = {"paths": 2048, "steps": 4, "backend": BACKEND, "quiet": True}

# It has a matrix on the book's axis, a parameter and an axis apart from that, and one total.
BASKETS = """#include <manypaths/model.hpp>
template <class Real>
struct Baskets {
  MP_AXES((trades, 1, 4), (assets, 1, 3));
  MP_PARAMETERS((size[trades], 1, mp::any, ""), (weights[trades][assets], 1, mp::any, ""),
                (spots[assets], 1, mp::positive, ""), (scale, 1, mp::any, ""));
  MP_STATE(x);
  MP_OUTPUTS(total, legs[trades][assets]);
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State&, const Parameters&, auto&) {}
  MP_FN static Outputs observe(const State&, const Parameters& p, auto&) {
    Outputs out{};
    for (int i = 0; i < p.n_trades; ++i) {
      for (int j = 0; j < p.n_assets; ++j) {
        out.total += out.legs[i][j] = p.scale * p.size[i] * p.weights[i][j] * p.spots[j];
      }
    }
    return out;
  }
};
MP_EXPORT(Baskets, "baskets");
"""

# Its loop is a complex product, which g++ 12.2 would fuse. A path above `limit` has a NaN output.
ROTATIONS = """#include <manypaths/model.hpp>
template <class Real>
struct Rotations {
  MP_PARAMETERS((z[64][2], 1, mp::any, ""), (limit, 100, mp::any, ""));
  MP_STATE(x, y);
  MP_OUTPUTS(product[64][2], x, y, root);
  static constexpr mp::Noise noise{.brownian = 2};
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    s.x += in.dw(0);
    s.y += in.dw(1);
  }
  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    Outputs out{.x = s.x, .y = s.y, .root = mp::sqrt(p.limit - s.x)};
    for (int i = 0; i < 64; ++i) {
      out.product[i][0] = p.z[i][0] * s.x - p.z[i][1] * s.y;
      out.product[i][1] = p.z[i][1] * s.x + p.z[i][0] * s.y;
    }
    return out;
  }
};
MP_EXPORT(Rotations, "rotations");
"""


def written(text, name="book.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def run_calls(book, **options):
    return manypaths.load(MODEL).run(book=book, **SMALL | options)


def run_command(*words):
    options = ["--book", written(CALLS), "--steps", 4, "--backend", BACKEND]
    return command("run", MODEL, *options, *words)


def test_each_trade_has_its_black_scholes_price():
    result = run_calls(written(CALLS), paths=200_000)
    strike, expiry = (np.array(TERMS[name]) for name in ("strike", "expiry"))
    spread = 0.2 * np.sqrt(expiry)
    d = np.log(100 / strike) / spread + spread / 2
    frame = result.to_pandas().set_index("label").loc[LABELS]
    exact = 100 * norm.cdf(d) - strike * norm.cdf(d - spread)
    assert_within_errors(frame["mean"], exact, frame["std_error"])
    assert result.outputs == ["payoff[0]", "payoff[1]", "payoff[2]", "total"]


def test_a_book_gives_the_bits_of_its_columns_as_parameters():
    plain = manypaths.load(MODEL).run(parameters=TERMS, **SMALL)
    assert_same_bits(run_calls(written(CALLS))["final"], plain["final"])
    assert "output_label" not in plain
    assert "label" not in plain.to_pandas()


@pytest.mark.parametrize(
    "book",
    [
        {"id": LABELS, **TERMS},
        pandas.DataFrame(TERMS, index=LABELS),
        pandas.DataFrame({"desk": "Rates", "Trade ID": LABELS, **TERMS}),
        pandas.DataFrame({"deal": LABELS, **TERMS}).set_index("deal"),
        {"id": LABELS, "strike": TERMS["strike"], "expiry": ["3M", "6M", 1]},
        "strike;Expiry;ID\r\n90,0;3M;007\r\n100;6M;=A1\r\n110;1Y;Zoë 3\r\n",
        ",desk,label,expiry,strike\n0,a,007,0.25,90\n1,a,=A1,0.5,100\n2,b,Zoë 3,1,110\n",
    ],
)
def test_every_form_of_a_book_gives_the_same_result(book):
    result = run_calls(written(book, "other.csv") if isinstance(book, str) else book)
    assert_same_results(result, run_calls(written(CALLS)))


def test_dates_count_from_today():
    days = ["2027-03-15", "2027-12-31"]
    rows = f"id,strike,expiry\na,90,{days[0]}\nb,90,{days[1]}\n"
    frame = pandas.DataFrame({"strike": 90, "expiry": pandas.to_datetime(days)})
    for book in (written(rows), frame):
        result = run_calls(book, today="2027-01-01")
        np.testing.assert_allclose(result["parameters/expiry"][0], [73 / 365, 364 / 365])
    saved = run_calls(frame, today="2027-01-01", save_state=True)
    continued = run_calls(frame, initial=saved)
    np.testing.assert_allclose(continued["parameters/expiry"][0], [73 / 365, 364 / 365])


def test_a_missing_column_takes_its_default_with_a_warning():
    book = written("id,expiry\na,0.5\nb,1\n")
    result = run_calls(book)
    assert "book_default" in codes(result)
    assert result["parameters/strike"].tolist() == [[100, 100]]
    assert "book_default" not in codes(run_calls(book, parameters={"strike": 90}))


def test_one_trade_can_be_changed_and_a_column_ignored():
    result = run_calls(
        written(CALLS), parameters={"strike[1]": 95, "expiry": 1}, ignore_columns="expiry"
    )
    assert result["parameters/strike"].tolist() == [[90, 95, 110]]
    assert result["parameters/expiry"].tolist() == [[1, 1, 1]]


@pytest.mark.parametrize(
    "book, message",
    [
        ("id,strike\na,90\nb,95\na,99\n", "line 2 and line 4 both have the label 'a'"),
        ("id,strike\na,90\n,95\n", "line 3 has no label"),
        ("id,strike\na,90\n#b,95\n", "starts with #"),
        ("id,strike\na,90\nTotal,90\n", "looks like a total"),
        ("id,strike\na,90\nGrand Total,90\n", "looks like a total"),
        ("id,strike\na,90\nb,-1\n", "strike is -1 in line 3, but must be above 0"),
        ("id,strike\na,90\nb,3M\n", "must be a finite number"),
        ("id,strike,expirey\na,90,1Y\nb,95,2Y\n", "did you mean 'expiry'"),
        ("id,strike,fee\na,90,1\n", "--ignore-columns fee|ignore_columns"),
        ({"id": ["a", "Total"], "strike": [90, 90]}, "looks like a total"),
        ({"strike": np.full(1001, 90)}, "1,001 rows, but .* allow 1 to 1,000 trades"),
        ({"id": [7, 7], "strike": [90, 95]}, "row 0 and row 1 both have the label '7'"),
        ({"id": ["a", None], "strike": [90, 95]}, "row 1 has no label"),
        ({"id": ["a"], "strike": [90, 95]}, "1 labels for 2 rows"),
        ({"strike": [90], "expirey": ["1Y"]}, "did you mean 'expiry'"),
        ({"strike": [90, np.nan]}, "strike is nan in row 1"),
    ],
)
def test_a_bad_book_is_refused(book, message):
    with pytest.raises(manypaths.InputError, match=message):
        run_calls(written(book) if isinstance(book, str) else book)


def test_a_skipped_column_of_words_is_named():
    result = run_calls({"id": ["a", "b"], "strike": [90, 95], "side": ["Buy", "Sell"]})
    (note,) = (entry for entry in result.diagnostics if entry.code == "skipped_columns")
    assert note.message.endswith("side")


def test_parameters_must_agree_with_the_book():
    with pytest.raises(manypaths.InputError, match="strike is given both by"):
        run_calls(written(CALLS), parameters={"strike": 90})
    expiry = pandas.Series([1, 0.5], index=["b", "a"])
    with pytest.raises(manypaths.InputError, match="different orders"):
        run_calls({"id": ["a", "b"], "strike": [90, 95]}, parameters={"expiry": expiry})


def test_a_matrix_has_a_column_for_each_element_of_a_row():
    model = manypaths.load(written(BASKETS, "baskets.cpp"))
    book = written("id,weights[1],size,weights[0]\na,2,1,1\nb,4,10,3\n")
    result = model.run(book=book, parameters={"spots": [5, 7]}, **SMALL)
    assert result["final_mean"][0].tolist() == [449, 5, 14, 150, 280]
    assert result["output_label"].tolist() == ["", "a", "a", "b", "b"]
    total = model.run(book=book, outputs="total", **SMALL)
    assert total.to_dict()["book"] == {"axis": "trades", "labels": ["a", "b"]}
    assert "output_label" not in total
    for header, message in [
        ("size,scale", "scale is not an array on an axis"),
        ("size,spots", "must share one"),
        ("size,weights[2]", r"must have one column weights\[0\]"),
    ]:
        with pytest.raises(manypaths.InputError, match=message):
            model.run(book=written(f"{header}\n1,2\n"), **SMALL)


def test_the_labels_reach_every_report():
    xarray = pytest.importorskip("xarray")
    text = run_command(
        "--paths", 100, "--observe-every", 2, "--sweep", "strike[0]=80,90", "-o", "r.h5"
    )
    assert "payoff[2]  Zoë 3  strike[0]=80" in text
    assert "payoff[2]  Zoë 3  strike[0]=80" in command("show", "r.h5")
    outputs = json.loads(command("show", "r.h5", "--json"))["scenarios"][1]["outputs"]
    assert [entry.get("label") for entry in outputs.values()] == [*LABELS, None]
    for what in ("summary", "time"):
        rows = list(csv.DictReader(io.StringIO(command("export", "r.h5", "--what", what))))
        found = {row["output"]: row["output_label"] for row in rows}
        assert found == dict(zip(outputs, ["007", "'=A1", "Zoë 3", ""], strict=True))
        assert float(rows[-1]["mean"]) == outputs["total"]["mean"]
    with xarray.open_dataset("r.h5") as data:
        means = data["final_mean"].swap_dims(output="output_label")
        assert means.sel(output_label="=A1")[1] == outputs["payoff[1]"]["mean"]


def test_a_result_with_labels_is_drawn():
    run_calls(written(CALLS), output="book.h5", sweep={"strike[0]": [80, 90]})
    command("plot", "book.h5", "--kind", "sweep,histogram")
    assert Path("book.png").exists()


def test_the_labels_outlast_their_file():
    run_command("--paths", 4096, "-o", "whole.h5")
    whole = manypaths.open("whole.h5", quiet=True)
    repeat = shlex.split(command("show", "whole.h5", "--command"))
    assert repeat[repeat.index("--book") + 1] == "book.csv"
    for shard in (0, 1):
        run_command("--paths", 4096, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    run_command("--paths", 2048, "-o", "half.h5")
    run_command("--paths", 64, "--save-state", "-o", "saved.h5")
    Path("book.csv").unlink()
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    command("resume", "half.h5", "--paths", 4096, "--model", MODEL)
    for name in ("merged.h5", "half.h5"):
        command("verify", name, "--model", MODEL)
        assert_same_results(manypaths.open(name, quiet=True), whole)
    later = manypaths.load(MODEL).run(initial="saved.h5", steps=1, backend=BACKEND, quiet=True)
    assert later["output_label"].tolist() == [*LABELS, ""]


def test_shards_with_other_labels_do_not_merge():
    for shard, labels in enumerate([LABELS, LABELS[::-1]]):
        run_calls({"id": labels, **TERMS}, shard=(shard, 2), output=f"{shard}.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5", statuses=(2,))
    assert not Path("merged.h5").exists()


def test_many_outputs_keep_their_bits_and_their_failures():
    model = manypaths.load(written(ROTATIONS, "rotations.cpp"))
    z = np.random.default_rng(1).normal(size=(64, 2))
    options = SMALL | {"paths": 203}
    final = model.run(parameters={"z": z}, **options)["final"][0]
    x, y = final[128:130]
    assert_same_bits(final[0:128:2], z[:, :1] * x - z[:, 1:] * y)
    assert_same_bits(final[1:128:2], z[:, 1:] * x + z[:, :1] * y)
    cut = model.run(parameters={"z": z, "limit": 1}, **options)
    assert cut["failed"][0] == (x > 1).sum() > 0
    np.testing.assert_array_equal(cut["final"][0, :130], np.where(x > 1, np.nan, final[:130]))


def test_the_manual_prices_its_book():
    assert "AC-103" in run_shell(examples("books.md", "sh")[0])
    source = " ".join((ROOT / "data/asian_book.cpp").read_text().split())
    for line in examples("books.md", "cpp")[0].splitlines():
        assert line.strip() in source or line.startswith("//")
    names = {}
    exec(examples("books.md", "python")[0], names)
    book, prices = names["book"], names["prices"]
    moves = np.random.default_rng(1).normal(0.03 / 52, 0.2 / np.sqrt(52), (100_000, 52))
    average = 100 * np.exp(moves.cumsum(axis=1)).mean(axis=1, keepdims=True)
    payoffs = (
        np.exp(-0.05) * np.maximum(average - book["strike"].values, 0) * book["quantity"].values
    )
    errors = np.hypot(prices["std_error"], payoffs.std(axis=0) / np.sqrt(len(payoffs)))
    assert_within_errors(prices.loc[book["id"], "mean"], payoffs.mean(axis=0), errors)


def test_the_manual_prices_caps_and_their_deltas():
    """The truth is Hull and White's formula for options on bonds."""
    Path("caps.cpp").write_text(examples("books.md", "cpp")[1])
    run_shell(examples("books.md", "sh")[1])
    names = {"manypaths": manypaths}
    exec(examples("books.md", "python")[1], names)
    caps = names["caps"]
    nodes = np.array([1 / 12, 0.25, 0.5, 1, 2, 3, 5, 7, 10, 15])
    zero = pandas.read_csv(ROOT / "data/zero_curve.csv")["zero"].to_numpy()

    def price(rates, strike=0.0375, maturity=8, a=0.1, sigma=0.01):
        fixing = np.arange(0.5, maturity, 0.5)
        start, end = (np.exp(-np.interp(t, nodes, rates) * t) for t in (fixing, fixing + 0.5))
        paid = (1 + strike / 2) * end
        spread = sigma * -np.expm1(-a / 2) / a * np.sqrt(-np.expm1(-2 * a * fixing) / (2 * a))
        d = np.log(start / paid) / spread + spread / 2
        return (start * norm.cdf(d) - paid * norm.cdf(d - spread)).sum()

    cap = caps.sel(output_label="C-1")
    assert_within_errors(names["price"], price(zero), cap["final_std_error"].item())
    deltas = [(price(zero + bump) - price(zero - bump)) / 2e-6 for bump in 1e-6 * np.eye(10)]
    errors = cap["sensitivity_zero_std_error"].values
    assert_within_errors(1e4 * names["deltas"].loc["C-1"].values, deltas, errors, 1e-6)
    assert manypaths.open("caps.h5").mean("C-1") == names["price"]
