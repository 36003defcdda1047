"""CSV files as users save them: arrays, tables and lists of times share one rule for headers."""

from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import raises


def run(model, text, **options):
    Path("t.csv").write_text(text)
    return manypaths.load(model).run(paths=8, quiet=True, **options)


def times_in(text, source="@t.csv"):
    result = run("gbm", text, times=source, today="2027-01-01", observe_every=1)
    return list(np.round(365 * result["time"][1:], 9))


def curve_in(text):
    result = run("autocallable", text, tables={"zero_rate": "t.csv"})
    return list(result["tables/zero_rate.x"]), list(result["tables/zero_rate"])


def spots_in(text):
    result = run("basket", text, parameters={"spots": Path("t.csv")}, steps=1)
    return list(result["parameters/spots"][0])


@pytest.mark.parametrize(
    "text",
    [
        "ON\n1W\n1M\n",
        "tenor\nO/N\n1 Wk\n1 Mo\n",
        "1 day\n7 days\n1 month\n",
        "days\n1\n7\n31\n",
        "2027/01/02 00:00\n2027/01/08 00:00\n2027/02/01 00:00\n",
        "fixing,label\n2027-01-02,first\n2027-01-08,second\n2027-02-01,third\n",
        "first,2027-01-02\nsecond,2027-01-08\nthird,1-Feb-2027\n",
        "1D 1W 1M\n",
    ],
)
def test_no_time_of_a_list_is_lost(text):
    assert times_in(text) == [1, 7, 31]


def test_a_list_among_other_numbers_is_named():
    text = "amount,date\n5,2027-01-02\n6,2027-01-08\n"
    assert times_in(text, "@t.csv:date") == [1, 7]
    with raises(manypaths.InputError, match="FILE:COLUMN"):
        times_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "tenor,zero_rate\n3 Mo,0.05\n1.5 Yr,0.04\n",
        "Curve,EUR\ntenor,rate\n3M,5%\n18 Months,4%\n",
        "Maturity (months),Yield\n3,0.05\n18,0.04\n",
        "quote,when,level\ndeposit,3M,0.05\nswap,1Y6M,0.04\n",
    ],
)
def test_a_curve_reads_with_worded_tenors_units_and_labels(text):
    assert curve_in(text) == ([0.25, 1.5], [0.05, 0.04])


@pytest.mark.parametrize(
    "text",
    [
        "spot,ticker\n100,AAA\n90,BBB\n",
        "100,AAA\n90,BBB\n",
        "7203.T,6758.T\n100,90\n",
        "2Y,5Y\n100,90",
        "asset 7,asset 8\n100,90",
        "Spot 2027\n100\n90\n",
        "\uff11\uff10\uff10\n90\n",
    ],
)
def test_an_array_reads_with_names_on_any_side(text):
    assert spots_in(text) == [100, 90]


@pytest.mark.parametrize(
    ("read", "text", "place"),
    [
        (curve_in, "tenor,zero_rate\n1M,0.O9\n1Y,0.03\n2Y,0.03\n", "2: column 2"),
        (curve_in, "tenor,zero_rate\nspot,tbd\n1Y,0.03\n2Y,0.03\n", "2: column 1"),
        (curve_in, "1M,0.O9\n1Y,0.03\n2Y,0.03\n", "1: column 2"),
        (curve_in, "1 Mo 0.05\n3 Mo 0.04\n", "1"),
        (times_in, "1N\n1Y\n2Y\n", "1: column 1"),
        (times_in, "2027-02-30\n2027-03-30\n", "1: column 1"),
        (times_in, "time\nsoon\n1Y\n", "2: column 1"),
        (spots_in, "about 100\n90\n80\n", "1: column 1"),
        (spots_in, '""\n90\n80\n', "1: column 1 is empty"),
        (spots_in, "l00\n90\n80\n", "1: column 1"),
        (spots_in, "AAA,1OO\nBBB,90\nCCC,80\n", "1: column 2"),
        (spots_in, "100,tbd,80\n", "1: column 2"),
        (spots_in, "n,spot\n1,USD 100\n2,USD 90\n", "2: column 2"),
        (spots_in, "0\n100.0\n90.0\n", "1: this row could be"),
    ],
)
def test_a_bad_first_row_is_no_header(read, text, place):
    with raises(manypaths.InputError, match=f"t.csv:{place}"):
        read(text)


def test_bytes_of_another_encoding_change_no_number_and_no_label():
    Path("t.csv").write_bytes("Données à 20 °C\nspot\n90\n".encode("cp1252"))
    run = manypaths.load("gbm").run
    assert run(scenarios="t.csv", paths=8, steps=1, quiet=True)["parameters/spot"] == [90]
    Path("t.csv").write_text("label,spot\ncafé,90\n", encoding="utf-16")
    assert run(scenarios="t.csv", paths=8, steps=1, quiet=True)["scenario_label"] == ["café"]
    Path("t.csv").write_text("label,spot\ncafé,90\n", encoding="cp1252")
    with raises(manypaths.InputError, match="save the file as UTF-8"):
        run(scenarios="t.csv")
