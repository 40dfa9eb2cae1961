"""One table, saved in the many ways that people save it, gives one model and one set of answers."""

import csv

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from widemargin import predict, train

openpyxl = pytest.importorskip("openpyxl")
POUND = 0.45359237
WAYS = 30


def table(seed, rows):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "weight": random.normal(75, 9, rows).round(1),
            "fat": random.uniform(5, 45, rows).round(1),
            "glucose": random.normal(5.5, 0.9, rows).round(2),
            "smokes": random.random(rows) < 0.4,
            "town": random.choice(["ely", "rye", "bath"], rows),
            "seen": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(random.integers(0, 300, rows), "D"),
        }
    )
    risk = (data["weight"] - 75) / 9 + (data["fat"] - 25) / 12 + data["smokes"] - 0.4
    data.loc[3::9, "glucose"] = np.nan
    return data.assign(ill=np.where(risk + random.normal(0, 0.5, rows) > 0, "yes", "no"))


def typed(data, random, is_later):
    """The cells as text, each column in a way of its own."""

    def one_of(*ways):
        return ways[random.integers(len(ways))]

    def mixed(*ways):
        return lambda value: one_of(*ways)(value)

    in_kilos, in_pounds = "{} kg".format, lambda value: f"{value / POUND:.8f} lb"
    gap = one_of("", "NA", "-999", "9999", "not done" if not is_later else "n/a")
    measured = one_of(str, "{} mmol/L".format, mixed(str, "{}mmol/l".format))
    iso, dotted = "{:%Y-%m-%d}".format, "{:%d.%m.%Y}".format
    writers = {
        "weight": one_of(in_kilos, in_pounds, mixed(in_kilos, in_pounds)) if is_later else in_kilos,
        "fat": one_of(str, "{}%".format, mixed(str, "{} %".format)),
        "glucose": lambda value: gap if np.isnan(value) else measured(value),
        "smokes": one_of(str, lambda v: str(v).upper(), mixed(str, lambda v: str(int(v)))),
        "town": one_of(str, mixed(str, str.title, str.upper)),
        "seen": one_of(iso, dotted, mixed(iso, dotted), "{:%d %b %Y}".format),
        "ill": one_of(str, mixed(str, str.title)),
    }
    return pd.DataFrame(
        {name: [*map(write, data[name].tolist())] for name, write in writers.items()}
    )


def laid_out(cells, random):
    rows = [[*cells], *cells.to_numpy().tolist()]
    if random.random() < 0.4:
        rows.insert(1, ["", "%", "mmol/L", "", "", "date", ""])
    if random.random() < 0.4:
        rows = [["Clinic export"], [], *rows]
    if random.random() < 0.4:
        rows += [[], ["Source: the clinic's own records"]]
    return rows


def as_text_file(cells, random, path):
    separator = random.choice([*",;\t"])
    if separator == ";":
        for name in "weight", "fat", "glucose":
            cells[name] = cells[name].str.replace(".", ",")
    with open(path, "w", newline="", encoding=random.choice(["utf-8-sig", "utf-16"])) as file:
        csv.writer(file, delimiter=separator).writerows(laid_out(cells, random))
    return path


def as_workbook(cells, data, random, path):
    book = openpyxl.Workbook()
    for setting in ("Device", "bench 2"), ("Voltage", 15), ("Gas", "helium"):
        book.active.append(setting)
    sheet = book.create_sheet("Results")
    for row in laid_out(cells.assign(fat=data["fat"] / 100), random):
        sheet.append(row)
    for cell in sheet["B"]:
        cell.number_format = "0.0%"
    book.save(path := path.with_suffix(".xlsx"))
    return path


def saved(data, seed, path, is_later):
    random = np.random.default_rng([seed, is_later])
    cells = typed(data, random, is_later)
    match random.integers(6):
        case 0:
            return as_workbook(cells, data, random, path)
        case 1:
            return cells.convert_dtypes()
        case 2:
            return data.assign(weight=cells["weight"]).convert_dtypes()
    return as_text_file(cells, random, path)


TRAINING, LATER = table(0, 70), table(1, 30)
FIXED = {"target": "ill", "C": 3, "gamma": 0.1, "independent": True}


@pytest.fixture(scope="module")
def plain():
    return train(TRAINING, **FIXED)


@pytest.mark.parametrize("seed", range(WAYS))
def test_every_way_gives_the_model_and_the_answers_of_the_plain_table(plain, seed, tmp_path):
    model = train(saved(TRAINING, seed, tmp_path / "training.csv", False), **FIXED)
    assert_allclose(model.decision_function(LATER), plain.decision_function(LATER), atol=2e-3)

    result = predict(model, saved(LATER, seed, tmp_path / "later.csv", True))
    assert [answer.lower() for answer in result.predictions] == plain.predict(LATER).tolist()
    assert result.scores.score == plain.score(LATER, LATER["ill"])
