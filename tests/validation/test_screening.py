"""The columns that are left out or refused, and the honest ones that look like them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from widemargin import read
from widemargin.engine.samples import Samples
from widemargin.text import on_command_line
from widemargin.validation.screening import screen

pytestmark = pytest.mark.filterwarnings("error")

ROWS = 120
LATIN = [first + second for first in "bdklmrvz" for second in ("al", "om", "ir", "uv", "ex")]
CYRILLIC = [first + second for first in "бдклмрвз" for second in ("ал", "ом", "ир", "ув")]
DEVANAGARI = [first + second for first in "कगतदनपबम" for second in ("ा", "ि", "ु", "ो")]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def coins(rows=ROWS):
    return np.random.default_rng(1).permutation(rows) % 2


def samples_of(y):
    y = np.asarray(y)
    if y.dtype.kind == "f":
        return Samples(None, y, np.ones(len(y)))
    classes, codes = np.unique(y, return_inverse=True)
    return Samples(None, codes, np.ones(len(y)), classes=classes)


def screened(columns, y=None, target="y", trusted=()):
    """These columns, beside one of noise."""
    table = pd.DataFrame(columns)
    noise = pd.Series(np.random.default_rng(2).normal(size=len(table)), name="noise")
    samples = samples_of(coins(len(table)) if y is None else y)
    return screen(pd.concat([table, noise], axis="columns"), samples, target, trusted)


def left_out(columns, y=None, **options):
    return [name for found in screened(columns, y, **options) for name in found.columns]


def personal(columns):
    return [name for found in screened(columns) if found.personal for name in found.columns]


def words(random, count=ROWS, syllables=LATIN):
    return pd.Series(["".join(random.choice(syllables, 3)).title() for _ in range(count)])


def spectrum(random, names):
    return pd.DataFrame(random.normal(size=(ROWS, len(names))).cumsum(axis=1), columns=names)


# Row numbers and identifiers


@pytest.mark.parametrize("header", ["No", "feature 1", "Lfd", ""])
@pytest.mark.parametrize("first", [0, 1, 1001, 48_213])
def test_a_running_number_is_left_out_in_any_order(random, header, first):
    for numbers in np.arange(ROWS), random.permutation(ROWS), random.permutation(200)[:ROWS]:
        assert left_out({header: first + numbers}) == [header]


def test_a_run_from_anywhere_is_left_out_if_the_rows_were_sorted_by_class_first():
    for y in np.sort(coins()), np.arange(ROWS) // 10 % 2, np.arange(ROWS) ** 0.5:
        assert left_out({"v": np.arange(437, 437 + ROWS)}, y) == ["v"]


@pytest.mark.parametrize("header", ["id", "customerID", "Sample No.", "Unnamed: 0"])
def test_scattered_numbers_are_left_out_by_their_header(random, header):
    assert left_out({header: random.choice(90_000, ROWS, replace=False)}) == [header]


@pytest.mark.parametrize("pattern", ["GSM{}", "Sample {}", "{:08x}-a1", "TCGA-{}-01A"])
def test_accession_codes_are_left_out(random, pattern):
    codes = [pattern.format(k) for k in random.choice(10**7, ROWS, replace=False)]
    assert screened({"v": codes}) == [(["v"], "row numbers or identifiers", False)]


@pytest.mark.parametrize(
    ("header", "first", "step"),
    [("temperature", 20, 1), ("v", 20, 1), ("v", 0, 5), ("dose_mg", 1, 1), ("v", 1901, 1)],
)
def test_a_swept_setting_stays(random, header, first, step):
    y = np.arange(ROWS) + random.normal(0, 10, ROWS) > ROWS / 2
    assert not left_out({header: first + step * np.arange(ROWS)}, y)


def test_a_measurement_that_happens_to_be_distinct_stays_even_when_sorted(random):
    values = np.sort(random.choice(np.arange(10_000, 900_000), ROWS, replace=False))
    assert not left_out({"v": values}, values > np.median(values))


def test_codes_that_repeat_stay_also_in_a_table_longer_than_the_sample(random):
    assert not left_out({"v": [f"c{k}" for k in random.integers(15_000, size=40_000)]})


def test_sequences_and_molecules_stay(random):
    def drawn(parts, count):
        return ["".join(random.choice(list(parts), count)) for _ in range(ROWS)]

    molecules = drawn(["C", "c1ccccc1", "C(=O)", "N", "O"], 8)
    assert not left_out({"a": drawn("ACGT", 12), "b": drawn("ACDEFGHIKLMN", 9), "c": molecules})


# People


@pytest.mark.parametrize("header", ["name", "v"])
@pytest.mark.parametrize("syllables", [LATIN, CYRILLIC, DEVANAGARI])
@pytest.mark.parametrize("case", [str.title, str.upper, str.lower])
@pytest.mark.parametrize("between", [" ", ", "])
def test_names_are_personal(random, header, syllables, case, between):
    names = (words(random, 40, syllables) + between + words(random, 40, syllables)).map(case)
    assert personal({header: names}) == [header]
    assert personal({header: np.repeat(names.to_numpy(), 5)}) == [header]


@pytest.mark.parametrize("headers", [("first", "Surname"), ("a", "b")])
@pytest.mark.parametrize(("people", "visits"), [(12, 1), (30, 4), (120, 1)])
def test_a_name_in_two_columns_is_personal(random, headers, people, visits):
    columns = {header: np.repeat(words(random, people).to_numpy(), visits) for header in headers}
    assert personal(columns) == list(headers)


def test_names_without_spaces_are_personal(random):
    given = ["".join(map(chr, 0x4E00 + random.integers(2000, size=2))) for _ in range(30)]
    names = [random.choice(list("王李陈")) + name for name in given]
    assert personal({"v": np.repeat(names, 4)}) == ["v"]


@pytest.mark.parametrize(
    "pattern", ["u{}@example.org", "A B <u{}@example.org>", "+00 555 01{}", "(000) 555-{}"]
)
def test_addresses_and_phone_numbers_are_personal(pattern):
    cells = [pattern.format(1000 + k // 3) if k % 4 else None for k in range(ROWS)]
    assert personal({"v": cells}) == ["v"]


def test_phone_numbers_that_were_read_as_numbers_are_personal(random):
    numbers = np.repeat(5_550_000_000 + random.integers(10**7, size=40), 3)
    seconds = 1_700_000_000 + random.integers(10**7, size=ROWS)
    assert personal({"v": numbers, "Tel": numbers % 10**7, "w": seconds}) == ["v", "Tel"]


def test_a_few_addresses_in_a_long_empty_column_are_found():
    cells = np.full(50_000, None)
    cells[[7, 30_001]] = "a@example.org", "b@example.org"
    assert personal({"v": cells}) == ["v"]


def test_towns_products_dates_and_text_stay(random):
    def drawn(values):
        return pd.Series(random.choice(values, ROWS))

    sorts = ["Red", "Blue", "Large", "Small", "Soft", "Steel", "Oak"]
    goods = ["Mug", "Desk", "Lamp", "Rug", "Pan"]
    columns = {
        "a": drawn(words(random, 30)),
        "b": drawn(sorts) + " " + drawn(goods),
        "town": words(random) + " " + words(random),
        "product_name": words(random) + " " + words(random),
        "c": "the " + words(random) + " was " + words(random),
        "d": "please write to " + words(random) + "@example.org about my order",
        "e": pd.date_range("2020-01-01", periods=ROWS).strftime("%d-%m-%Y"),
        "f": drawn(["1000-2000", "2000-5000"]),
        "customer": drawn(["New", "Returning", "Trade"]),
        "g": words(random) + " " + words(random).str.lower(),
    }
    assert not left_out(columns)


# Spectra


@pytest.mark.parametrize("pattern", ["{} nm", "{}", "X{}"])
@pytest.mark.parametrize("positions", [range(900, 1020, 2), range(4000, 3940, -1)])
def test_numbers_beside_a_spectrum_are_left_out(random, pattern, positions):
    table = spectrum(random, [pattern.format(k) for k in positions])
    table = table.assign(water=random.normal(size=ROWS), kind=random.choice(["a", "b"], ROWS))
    assert left_out(table) == ["water", "noise"]
    assert left_out(table, trusted=["water"]) == ["noise"]


def test_a_band_in_proportion_to_the_target_is_not_refused(random):
    y = random.normal(10, 1, ROWS)
    table = pd.DataFrame(
        np.outer(y, np.arange(1, 31)), columns=[f"{k} nm" for k in range(900, 930)]
    )
    assert left_out(table, y) == ["noise"]


def test_a_second_spectrum_stays(random):
    names = [f"nir {k}" for k in range(900, 1020, 2)] + [f"mir {k}" for k in range(600, 680, 4)]
    assert left_out(spectrum(random, names)) == ["noise"]


@pytest.mark.parametrize("first", [0, 1, 1960])
def test_columns_that_are_counted_or_named_by_years_are_no_spectrum(random, first):
    assert not left_out(spectrum(random, [f"x{first + k}" for k in range(60)]))


def test_genes_with_rising_numbers_are_no_spectrum(random):
    names = [f"g{1000 + 7 * k}" for k in range(60)]
    assert not left_out(pd.DataFrame(random.normal(size=(ROWS, 60)), columns=names))


# The target recoded


@pytest.mark.parametrize("labels", [["a", "b"], [7.5, -1.0], [True, False], ["x", "y", "z"]])
def test_a_relabelling_is_refused(random, labels):
    y = random.integers(len(labels), size=ROWS)
    column = np.array(labels)[y]
    with pytest.raises(ValueError, match=r"'v' is the target 'y'.*ignore='v'.*trust='v'"):
        screened({"v": column}, y)
    assert not left_out({"v": column}, y, trusted=["v"])


def test_a_relabelling_with_slips_and_gaps_is_refused_in_the_words_of_the_command_line():
    y = coins(600)
    column = np.where(np.arange(600) < 3, 1 - y, y).astype(float)
    column[::10] = np.nan
    token = on_command_line.set(True)
    with pytest.raises(ValueError, match=r"--ignore v.*--trust v.*also be read from 'w'"):
        screened({"v": column, "w": y}, y)
    on_command_line.reset(token)


def test_a_rare_class_is_seen_in_a_long_table():
    y = (np.arange(50_000) % 5000 == 7).astype(int)
    assert not left_out({"constant": np.zeros(len(y)), "other": np.roll(y, 1)}, y)
    with pytest.raises(ValueError, match="'v'"):
        screened({"v": 3 * y}, y)


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: 9 - y,
        lambda y: (1.8 * y + 32).round(1),
        lambda y: 10 ** (9 - y),
        np.round,
        lambda y: np.where(np.arange(ROWS) == 5, -999, y),
        lambda y: np.where(np.arange(ROWS) % 3, y, np.nan),
    ],
)
def test_a_quantity_in_other_units_or_rounded_is_refused(random, convert):
    y = random.normal(6, 1.5, ROWS)
    with pytest.raises(ValueError, match="'v'"):
        screened({"v": convert(y)}, y)


def test_columns_that_foretell_the_target_honestly_stay(random):
    x, kind = random.normal(size=ROWS), random.integers(6, size=ROWS)
    assert not left_out({"v": x}, x > 0)
    assert not left_out({"v": kind}, kind % 2)
    assert not left_out({"v": kind < 3}, kind)
    assert not left_out({"v": coins() ^ (np.arange(ROWS) % 25 == 0)})
    assert not left_out({"v": x}, x + random.normal(0, 0.02, ROWS))
    assert not left_out({"v": kind}, kind + random.normal(0, 0.05, ROWS))
    assert not left_out({"v": random.random(ROWS).cumsum()}, random.random(ROWS).cumsum())


@pytest.mark.parametrize("rows", [8, 16, 24])
def test_a_small_table_is_not_refused(rows):
    y = coins(rows)
    assert not left_out({"v": np.where(y, "red", "blue"), "w": np.where(y, 1, np.nan)}, y)


def test_a_wide_table_is_not_refused_by_chance(random):
    y = np.arange(60) < 2
    bits = pd.DataFrame(random.random((60, 5000)) < 0.03).add_prefix("bit").assign(lucky=y)
    assert not left_out(bits, y)


def test_an_only_feature_is_refused_only_as_a_copy(random):
    x, labels = random.normal(size=ROWS), np.where(coins(), "yes", "no")
    for column, y in (2 * x, x), (coins(), labels), (np.arange(ROWS), x):
        assert not screen(pd.DataFrame({"v": column}), samples_of(y), None, ())
    for y in x, labels:
        with pytest.raises(ValueError, match="'v' copies the target"):
            screen(pd.DataFrame({"v": y}), samples_of(y), None, ())


# Gaps and follow-up


@pytest.mark.parametrize(
    ("value", "gap"), [("moved", ""), ("moved", "n/a"), (2.5, None), (pd.Timestamp(0), None)]
)
def test_a_column_that_is_filled_for_one_class_is_refused(value, gap):
    cells = [value if left and k % 3 else gap for k, left in enumerate(coins())]
    with pytest.raises(ValueError, match="'v' is filled for one class"):
        screened({"v": cells})


def test_none_is_an_answer_and_no_gap(random):
    assert not left_out({"v": np.where(coins(), random.choice(["Tile", "Slate"], ROWS), "None")})


def test_gaps_that_only_lean_to_a_class_stay(random):
    leaning = random.random(ROWS) < np.where(coins(), 0.9, 0.2)
    few = (coins() == 1) & (np.arange(ROWS) < 12)
    assert not left_out({"v": np.where(leaning, 1, np.nan), "w": np.where(few, 1, np.nan)})


@pytest.mark.parametrize(
    ("time", "target"),
    [("time", "event"), ("futime", "status"), ("OS_MONTHS", "OS_STATUS"), ("follow_up_days", "y")],
)
def test_a_follow_up_time_is_refused(random, time, target):
    death, leaving = random.exponential(700, ROWS), random.uniform(300, 1500, ROWS)
    with pytest.raises(ValueError, match=f"'{time}' looks like the follow-up time"):
        screened({time: np.minimum(death, leaving).round()}, death < leaving, target)


def test_a_time_that_ends_with_the_study_is_refused_whatever_the_target_is_called(random):
    weeks = random.exponential(70, ROWS).round()
    with pytest.raises(ValueError, match="'week'"):
        screened({"week": np.minimum(weeks, 52)}, weeks < 52)


def test_other_times_stay(random):
    times = random.exponential(50, ROWS) * (1 + coins())
    assert not left_out({"duration": times}, target="bought")
    assert not left_out({"time": times}, np.where(coins(), "good", "bad"), target="status")
    assert not left_out({"reaction_time": times}, target="died")
    assert not left_out({"time": np.arange(ROWS) / 10}, target="event")


# Any table


def test_without_a_target_columns_are_still_left_out():
    table = pd.DataFrame({"v": np.arange(ROWS), "w": np.arange(ROWS) % 7})
    assert screen(table, Samples(None, None, np.ones(ROWS)), None, ())[0].columns == ["v"]


def test_trusted_columns_are_not_left_out(random):
    assert not left_out({"id": np.arange(ROWS), "name": words(random)}, trusted={"id", "name"})


@pytest.mark.parametrize("rows", [1, 2, 40, 2500])
@pytest.mark.parametrize("dtype", [int, float])
def test_cells_of_every_kind_are_passed_over_in_silence(random, rows, dtype):
    counts = random.integers(5, size=rows)
    columns = {
        "empty": np.full(rows, np.nan),
        "none": [None] * rows,
        "infinite": np.where(counts, 1e300 * counts, np.inf),
        "nullable": pd.Series(counts, dtype="Int64").mask(counts == 0),
        "decimal": [Decimal(int(k)) / 3 for k in counts],
        "time": pd.to_timedelta(counts, unit="s"),
        "date": pd.to_datetime(counts, unit="D", utc=True),
        "declared": pd.Categorical(counts),
        "nested": [[k] for k in counts],
        "mixed": [["a", 1, 2.5, None, "."][k] for k in counts],
    }
    assert not left_out(columns, random.integers(2, size=rows).astype(dtype))


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_the_samples_are_left_alone(name):
    data = read(f"sample:{name}")
    table = pd.DataFrame(data.X, columns=[column.name for column in data.layout.columns])
    assert not screen(table, samples_of(np.asarray(data.y).astype(str)), data.target_name, ())
