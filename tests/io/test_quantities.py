"""A cell is a number, with perhaps a bound and a unit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from widemargin import read

LEVELS = np.random.default_rng(0).uniform(1, 9, 40).round(2)


@pytest.fixture
def column(tmp_path):
    """Reads cells as the feature of a file."""

    def column(cells, name="level", **options):
        table = pd.DataFrame({name: cells, "y": ["p", "q"] * (len(cells) // 2)})
        table.to_csv(tmp_path / "d.csv", index=False)
        data = read(tmp_path / "d.csv", **options)
        return np.asarray(data.X)[:, 0].tolist(), data

    return column


def but(cells, **changes):
    return [changes.get(f"at{row}", cell) for row, cell in enumerate(cells)]


UNITS = " mmol/L|mmol/L| µg/m³| kg/m2| mL/min/1.73m2| x10^9/L| 10^9/L|%| °C| deg C|/min|V|‰| m s-1"


@pytest.mark.parametrize(
    "unit", [*UNITS.split("|"), " beats per minute", " mg / dL", "% v/v", " 1/min", " mg O2/L"]
)
def test_a_unit_of_any_length_is_taken_off(column, unit):
    values, data = column([f"{level}{unit}" for level in LEVELS])
    assert values == LEVELS.tolist()
    assert data.layout.columns[0].unit == unit.strip()


def test_a_few_cells_may_lack_the_unit(column):
    cells = but([f"{level}%" for level in LEVELS], at3="0", at5="4.5", at7="-999", at8="-999")
    assert_array_equal(column(cells)[0], but(LEVELS, at3=0, at5=4.5, at7=np.nan, at8=np.nan))


def test_several_units_are_converted_to_the_commonest(column):
    cells = but([f"{level} kg" for level in LEVELS], at1="500 g", at2="10 lbs", at3="3 KG")
    assert_allclose(column(cells)[0], but(LEVELS, at1=0.5, at2=4.5359237, at3=3))


def test_the_header_gives_the_unit_of_bare_numbers(column):
    values, _ = column(but([*map(str, LEVELS)], at1="500 g"), "mass (kg)")
    assert_allclose(values, but(LEVELS, at1=0.5))


@pytest.mark.parametrize(
    ("unit", "odd", "cause"),
    [
        (" mmol/L", "95 mg/dL", "line 4.*'95 mg/dL' cannot be converted to mmol/L"),
        ("", "165 lb", "line 4.*'165 lb' has a unit"),
        (" kg", "4500", "line 4.*'4500' has no unit"),
        ("k", "5", "line 4.*'5' has no unit"),
        ("", "4.5x", "line 4.*'4.5x' is not a finite number"),
    ],
)
def test_a_cell_whose_unit_is_in_doubt_is_named(column, unit, odd, cause):
    with pytest.raises(ValueError, match=cause):
        column(but([f"{level}{unit}" for level in LEVELS], at2=odd))


@pytest.mark.parametrize(
    "cells",
    [
        ["1d", "2h"],
        ["<0", "0<=X<200", ">=200", "none"],
        ["<1", "1", "2", ">2"],
        ["2", "3", "4", "5more"],
        ["1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 21))],
        [*map(str, range(1, 23)), "X", "Y"],
        [f"{n}b" for n in range(20)],
        [f"{n} {street} Road" for n, street in enumerate(["Mill", "Ely", "Rye", "Oak", "Elm"] * 4)],
    ],
)
def test_codes_that_look_like_quantities_stay_text(column, cells):
    assert column(cells * 4)[0] == cells * 4


def test_a_value_under_a_limit_is_a_little_below_it(column):
    values, data = column(but([*map(str, LEVELS)], at0="<0.5", at1="≤ 0.5", at2=">10"))
    assert_allclose(values, but(LEVELS, at0=0.5 / 2**0.5, at1=0.5 / 2**0.5, at2=10))
    assert "'<0.5' as 0.354" in data.notes[0]


@pytest.mark.parametrize(
    "word", ["< LOD", "<LOQ", "BDL", "n.d.", "<LOD (0.5)", "below detection limit"]
)
def test_an_unnamed_limit_is_below_every_value_also_in_a_later_file(column, word):
    values, data = column(but([*map(str, LEVELS)], at0=word))
    assert values[0] == pytest.approx(LEVELS[1:].min() / 2**0.5)
    assert column([word, "8.5"], like=data.layout)[0] == [values[0], 8.5]


def test_a_value_over_an_unnamed_limit_is_the_highest(column):
    assert column(but([*map(str, LEVELS)], at0=">ULOQ"))[0][0] == LEVELS[1:].max()


def test_a_few_doses_in_two_units_are_numbers(column):
    assert column(["250 mg", "500 mg", "750 mg", "1 g"] * 3)[0] == [250, 500, 750, 1000] * 3


def test_a_word_that_recurs_among_measurements_is_missing_also_later(column):
    words = {f"at{row}": "not done" for row in range(5)}
    values, data = column(but([*map(str, LEVELS)], **words))
    assert_array_equal(values, [*[np.nan] * 5, *LEVELS[5:]])
    assert_array_equal(column(["Not done", "2"], like=data.layout)[0], [np.nan, 2])


@pytest.mark.parametrize(
    ("then", "later", "value"),
    [
        ("{} kg", "10 lb", 4.5359237),
        ("{} °C", "41 °F", 5),
        ("{}C", "41 deg F", 5),
        ("{} mg/L", "2500 µg/l", 2.5),
        ("{} µg/m3", "0.002 mg/m³", 2),
        ("{} years", "30 months", 2.5),
        ("{} mmol/L", "3 MMOL/L", 3),
        ("{} kg", "3", 3),
        ("{}", "3 kg", 3),
        ("{}", "3%", 3),
        ("{}e-1", "30%", 0.3),
        ("{}e-1", "0.5%", 0.5),
        ("{} °C", "3 ºC", 3),
        ("€{}", "EUR 3", 3),
        ("{} MΩ", "3e9 mΩ", 3),
        ("{} Mg/ha", "3000 kg/ha", 3),
        ("{} Hz", "180 rpm", 3),
        ("{} kcal", "3 Cal", 3),
    ],
)
def test_a_later_file_is_converted_to_the_unit_of_training(column, then, later, value):
    layout = column([*map(then.format, LEVELS)])[1].layout
    assert_allclose(column([later] * 2, like=layout)[0], value)


@pytest.mark.parametrize(
    ("then", "later"),
    [("{} mmol/L", "90 mg/dL"), ("${}", "€90"), ("{} L", "90 gal"), ("{} kg", "90 m**9**9**9")],
)
def test_a_unit_that_cannot_be_converted_is_refused_unless_forced(column, then, later):
    layout = column([*map(then.format, LEVELS)])[1].layout
    with pytest.raises(ValueError, match=r"'level' is in .* cannot be converted"):
        column([later] * 2, like=layout)
    assert column([later] * 2, like=layout, force=True)[0] == [90, 90]


def test_a_unit_in_the_header_is_converted(column):
    layout = column(LEVELS, "mass (kg)")[1].layout
    assert_allclose(column([10, 20], "Mass [lb]", like=layout)[0], [4.5359237, 9.0718474])
    with pytest.raises(ValueError, match=r"missing: 'mass \(kg\)'"):
        column([10, 20], "mass (left)", like=layout)


def test_true_and_false_are_one_and_zero(column):
    values, data = column(["True", "FALSE", "1", "false", "", "0"])
    assert_array_equal(values, [1, 0, 1, 0, np.nan, 0])
    assert column(["yes", "No"], like=data.layout)[0] == [1, 0]


@pytest.mark.parametrize("second", ["%d.%m.%Y", "%d %b %Y", "%m/%d/%Y", "%d/%m/%y"])
def test_dates_in_two_spellings_are_dates(column, second):
    days = pd.date_range("2022-01-01", periods=40, freq="5D")
    cells = [day.strftime(second if row % 3 else "%Y-%m-%d") for row, day in enumerate(days)]
    assert_array_equal(column(cells)[1].X["level"], days)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["2024-01-31", "01/02/2024", "2024-03-01", "03/04/2024"], "line 3.*day first or month"),
        (["13/01/2024", "14/01/2024", "01/02/2024", "01/15/2024"], "line 5.*not a date of the"),
    ],
)
def test_dates_whose_order_is_in_doubt_are_refused(column, cells, cause):
    with pytest.raises(ValueError, match=cause):
        column(cells)


def test_numbers_can_be_declared_categories(column):
    values, data = column(["01", "02", "10", "01"], categorical="LEVEL")
    assert (values, data.layout.columns[0].kind) == (["01", "02", "10", "01"], "nominal")
    assert (
        column(["1.5", "2.5"] * 2, target="level", categorical="level")[1].task == "classification"
    )
    with pytest.raises(ValueError, match="no column is named 'lvl'"):
        column(["1", "2"], categorical="lvl")
