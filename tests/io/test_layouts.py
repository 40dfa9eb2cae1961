"""What people keep above, under and beside a table is skipped, and no row of data is."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reading import read_text, rows, write

from widemargin import predict, train
from widemargin.io import DataError, axis, delimited, read, read_chunks, source
from widemargin.io.request import Request

X = [[k % 7 + 0.5, 150 + k] for k in range(40)]
BODY = "".join(f"{a},{b},{'pq'[b % 2]}\n" for a, b in X)
TABLE = "dose,height,y\n" + BODY
TOWNS = ["Bern", "New York", "Graz", "Rio de Janeiro"]
NAMED = "town,dose,height,y\n" + "".join(
    f"{TOWNS[k % 4]}{chr(97 + k % 26)},{line}\n" for k, line in enumerate(BODY.splitlines())
)
ANSWERS = "".join(
    f"{['Agree', 'Strongly agree', 'Neutral'][k % 3]},{['Yes', 'No'][k // 2 % 2]},{'pq'[k % 2]}\n"
    for k in range(30)
)
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{k}""}}"' for k in range(3)) + "\n"


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for cells in csv.reader(text.splitlines()):
            sheet.append(
                [float(c) if c.replace(".", "", 1).isdigit() else c or None for c in cells]
            )
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def spectra(names, count=30):
    """Smooth curves, whose neighbouring points are nearly the same."""
    random = np.random.default_rng(0)
    shape = np.sin(np.linspace(0, 9, len(names))) + 2
    noise = random.normal(0, 0.01, (count, len(names)))
    return pd.DataFrame(np.outer(random.uniform(1, 2, count), shape) + noise, columns=names).round(
        4
    )


@pytest.mark.parametrize(
    ("extra", "units"),
    [
        ("mg/L,cm,\n", {0: "mg/L", 1: "cm"}),
        ("(mg/L),[cm],[-]\n", {0: "mg/L", 1: "cm"}),
        ("deg C,-,-\n", {0: "deg C"}),
        ("1,kBq,\n", {1: "kBq"}),
        ("NA,%,NA\n", {1: "%"}),
        ("10^9/L,m s-1\n", {0: "10^9/L", 1: "m s-1"}),
        ("kg,kg,class\nAvg,Smp,\n", {0: "kg", 1: "kg"}),
        (",,\nMin,Max,\nµg/m³,Volts,\n", {0: "µg/m³", 1: "Volts"}),
        ("Daily dose,Height when standing,Outcome\n", {}),
        ("How many?,How tall?,Which one?\n" + IMPORT_IDS, {}),
        ("continuous,continuous,discrete\n", {}),
        ("Response,Response,Response\n", {}),
    ],
)
def test_units_and_descriptions_are_skipped(tmp_path, extra, units):
    text = "dose,height,y\n" + extra + BODY
    for path in write(tmp_path, text), workbook(tmp_path, data=text):
        data = read(path)
        assert (data.feature_names, rows(data.X)) == (["dose", "height"], X)
        assert "as units or a second header" in str(data.notes)
    (table,) = delimited.read(iter([(1, text)]), Request("data.csv"))
    assert table.units == units
    later = read_text(tmp_path, "".join(text.splitlines(True)[:-35]), like=data.layout)
    assert rows(later.X) == X[:5]


@pytest.mark.parametrize("extra", ["mg,cm,\n", "How many?,How tall?,Which one?\n" + IMPORT_IDS])
def test_one_later_row_is_found_under_descriptions(tmp_path, extra):
    layout = read_text(tmp_path, TABLE).layout
    later = read_text(tmp_path, f"dose,height,y\n{extra}2.5,160,\n", like=layout)
    assert rows(later.X) == [[2.5, 160]]


@pytest.mark.parametrize(
    "extra",
    [
        "Do you like it?,Would you buy it?,Which one?\n" + IMPORT_IDS,
        "Response,Response,Response\n",
        "Liking of the product,Will buy it again,Group\n",
    ],
)
def test_descriptions_over_words_are_skipped(tmp_path, extra):
    data = read_text(tmp_path, "Q1,Q2,Q3\n" + extra + ANSWERS)
    assert (len(data), data.target_name, set(data.y)) == (30, "Q3", {"p", "q"})


def test_choices_under_a_question_are_skipped(tmp_path):
    head = "Respondent ID,Which pets?,,,Happy?\n,Cat,Dog,Fish,Response\n"
    body = "".join(
        f"{1100 + k},{'Cat' * (k % 2)},{'Dog' * (k % 3 > 0)},Fish,{['Yes', 'No'][k % 2]}\n"
        for k in range(30)
    )
    data = read_text(tmp_path, head + body)
    assert (len(data), data.target_name) == (30, "Happy?")


@pytest.mark.parametrize("channels", [2, 6, 7, 12])
def test_a_loggers_lines_round_the_header_are_skipped(tmp_path, channels):
    names = [f"T_{chr(97 + k)}" for k in range(channels)]
    head = [
        ["TOA5", "Meadow", "CR1000", "4711", "CR1000.Std.32", "CPU:met.CR1", "5150", "Hourly"],
        ["TIMESTAMP", "RECORD", *names],
        ["TS", "RN", *["Deg C"] * channels],
        ["", "", *["Avg"] * channels],
    ]
    text = "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in head)
    text += "".join(f'"2024-05-01 {k:02}:00:00",{k}{f",{k}.5" * channels}\n' for k in range(20))
    for path in write(tmp_path, text, "met.dat"), workbook(tmp_path, data=text):
        data = read(path, target=False)
        assert (data.feature_names, len(data)) == (["TIMESTAMP", "RECORD", *names], 20)


def test_labviews_details_are_skipped(tmp_path):
    head = (
        "LabVIEW Measurement,\nWriter_Version,2\nSeparator,Tab\nDate,2024/05/01\n"
        "***End_of_Header***,\n,\nChannels,2,,\nSamples,40,40,\nDate,2024/05/01,2024/05/01,\n"
        "Y_Unit_Label,Volts,Volts,\nX_Dimension,Time,Time,\nX0,0.0E+0,0.0E+0,\n"
        "***End_of_Header***,,,\nX_Value,Force,Strain,Comment\n"
    )
    body = "".join(f"{k / 10},{a},{b}\n" for k, (a, b) in enumerate(X))
    data = read_text(tmp_path, (head + body).replace(",", "\t"), "run.lvm", target="Strain")
    assert (data.feature_names[:2], list(data.y)) == (["X_Value", "Force"], [b for _, b in X])


def test_a_full_line_of_details_is_not_the_header(tmp_path):
    data = read_text(tmp_path, "Operator,Ann,2024-05-01\n" + TABLE)
    assert (data.feature_names, rows(data.X)) == (["dose", "height"], X)


def test_units_over_samples_are_skipped_and_their_labels_are_not(tmp_path):
    body = "".join(f"{900 + k},{k}.5,{k}.25,{k}.75\n" for k in range(9))
    data = read_text(tmp_path, "wavelength,a,b,c\nnm,AU,AU,AU\n" + body, transpose=True)
    assert (data.X.shape, data.y) == ((3, 9), None)
    data = read_text(tmp_path, "wavelength,a,b,c\nclass,N,C,N\n" + body, transpose=True)
    assert list(data.y) == ["N", "C", "N"]


@pytest.mark.parametrize(
    "first",
    [
        *("NA,NA,rare", ",,rare", "<0.5,< LOD,rare", "n.d.,BDL,rare", "12 mmol/L,3 cm,rare"),
        *("True,False,rare", "lost,broken,p", "12kg,170cm,", "not measured,150,rare", "-,-,p"),
    ],
)
def test_an_odd_first_row_is_data(tmp_path, first):
    text = f"dose,height,y\n{first}\n{BODY}"
    assert len(read_text(tmp_path, text, strings=["dose", "height"])) == 41


@pytest.mark.parametrize(
    "text",
    [
        "Q1,Q2,Q3\nDisagree,Maybe,p\n" + ANSWERS,
        "Q1,Q2,Q3\nDisagree,Maybe,\n" + ANSWERS,
        "label,text\nrare,How are you today?\n" + "a,see you\nb,win now\n" * 15,
        "word\nkg\n" + "cat\ndog\n" * 15,
        "id,dose,y\nS0,lost,rare\n" + "".join(f"S{k + 1},{k}.5,{'pq'[k % 2]}\n" for k in range(30)),
    ],
)
def test_a_first_row_of_rare_words_is_data(tmp_path, text):
    assert len(read_text(tmp_path, text, strings=["dose"])) == 31


@pytest.mark.parametrize("corner", ["", "Wavelength", "NA"])
@pytest.mark.parametrize(
    "second",
    [
        [f"{900 + 2 * k}" for k in range(40)],
        [f"{900 + 2 * k} nm" for k in range(40)],
        [f"{1e7 / number:.1f}" for number in np.linspace(9000, 4000, 40)],
        [f"{2.5 + k**1.2 / 30:.3f}" for k in range(40)],
    ],
)
def test_a_second_header_of_wavelengths_is_no_sample(tmp_path, corner, second):
    table = spectra([f"V{k + 1}" for k in range(40)])
    table.insert(0, "fat", np.arange(30) % 9 + 0.5)
    head, body = table.to_csv(index=False).split("\n", 1)
    data = read_text(tmp_path, f"{head}\n{corner},{','.join(second)}\n{body}")
    assert (data.target_name, rows(data.X)) == ("fat", rows(table.iloc[:, 1:]))


def test_a_first_row_that_happens_to_rise_is_a_sample(tmp_path):
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (30, 5))).add_prefix("Q")
    answers.iloc[0] = [1, 2, 3, 4, 5]
    assert len(read_text(tmp_path, answers.to_csv(index=False))) == 30
    growth = pd.DataFrame(np.random.default_rng(0).normal(1, 0.6, (30, 40)).cumsum(axis=1))
    growth.iloc[0] = np.sort(growth.iloc[0])
    assert len(read_text(tmp_path, growth.add_prefix("t").to_csv(index=False))) == 30


REMARKS = [
    "Source: our own measurements\n",
    "\nSource: Smith, 2020\n",
    "Source: Smith, Jones, Miller\n",
    "Source: Smith, Jones, Miller, Baker, 2020\n",
    '"Measured in May, by the second shift",,\n',
    ",,\n* provisional,,\n** estimated,,\n",
    "\nConfidential\n",
    "\nNotes\n1 Doses are rounded to a half\n2024-05-01\nhttps://example.org/data\n",
    "\nOperator,Ann\nExported,2024-05-01\n",
    "n = 40\n",
    "(provisional)\n",
    "# end of export\n",
    "Mean,3.2,169.5{pad}\nSD,2,11{pad}\n\nSource: our own measurements\n",
]


@pytest.mark.parametrize("remark", REMARKS)
@pytest.mark.parametrize("table", [TABLE, NAMED], ids=["numbers first", "names first"])
def test_remarks_under_the_table_are_skipped(tmp_path, monkeypatch, table, remark):
    text = table + remark.format(pad="," * (table is NAMED))
    clean = read_text(tmp_path, table)
    for path in workbook(tmp_path, data=text), write(tmp_path, text):
        data = read(path)
        assert (rows(data.X), list(data.y)) == (rows(clean.X), list(clean.y))
        assert "skipped the text under the table" in str(data.notes)
    for size in 23, 50:
        monkeypatch.setattr(source, "BLOCK", size)
        chunks = read_chunks(path, like=clean.layout)
        assert [row for chunk in chunks for row in rows(chunk.X)] == rows(clean.X)


@pytest.mark.parametrize("separator", ";\t ")
def test_a_remark_does_not_hide_the_separator(tmp_path, separator):
    text = TABLE.replace(",", separator) + "\nSource: our own measurements, of last May\n"
    assert rows(read_text(tmp_path, text).X) == X


@pytest.mark.parametrize("after", ["", "Source: our own measurements\n"])
@pytest.mark.parametrize(
    "text", [TABLE + "3.5,15", TABLE + "3", NAMED + "Rio de Ja", NAMED + "Oslo", NAMED + "Oslo,2"]
)
def test_a_last_row_that_was_cut_short_is_an_error(tmp_path, text, after):
    with pytest.raises(DataError, match=r"line 42 has \d cell"):
        read_text(tmp_path, f"{text}\n{after}")


@pytest.mark.parametrize(
    "text",
    [
        NAMED + "Oslo,,,\n",
        NAMED + "Control: no dose at all,0,150,p\n",
        TABLE + ",,rare\n",
        TABLE + "n.d.,,\n",
        "text\n" + "good film\n" * 40 + "\nSource: a friend told me\n",
        "text,label\n"
        + "a very good film,x\nit was a bad film,y\n" * 20
        + "Note: not for children,\n",
        "label,text\n"
        + "x,a very good film\ny,it was a bad film\n" * 20
        + "rare,Note: it is long\n",
    ],
)
def test_an_odd_last_row_is_data(tmp_path, text):
    assert len(read_text(tmp_path, text, strings=["dose"])) == 41


def test_a_remark_inside_the_table_is_an_error(tmp_path):
    with pytest.raises(DataError, match="line 42 has 1 cell"):
        read_text(tmp_path, TABLE + "Source: the second batch\n" + BODY)


SETTINGS = "Instrument,bench 2\nVoltage,15\nGas,helium\nSeconds,60\n"


@pytest.mark.parametrize(
    "first",
    [
        {"Sheet1": SETTINGS},
        {"Run": "Name,Value,Unit\n" + "".join(f"gain {k},{k},u{k}\n" for k in range(15))},
        {"Read me": "These are our data.\nAsk Ann.\n", "Empty": ""},
        {"Sheet1": "Variable,Type,Meaning\n" + "y,text,the outcome\ndose,number,how much\n" * 6},
        {"Means": "y,dose,height\np,3.5,169\nq,3.4,170\n"},
    ],
)
def test_the_sheet_with_the_table_is_found(tmp_path, first):
    data = read(workbook(tmp_path, **first, Results=TABLE, Later=NAMED))
    assert rows(data.X) == X
    assert "read the sheet 'Results', and not" in data.notes[0]
    assert "'Later'" in data.notes[0]


def test_the_sheet_with_the_wanted_columns_is_preferred(tmp_path):
    layout = read_text(tmp_path, NAMED).layout
    path = workbook(tmp_path, a=TABLE, b="town,dose,height\nBern,1.5,160\n", c=NAMED)
    assert read(path, target="Town").target_name == "town"
    assert rows(read(path, like=layout).X) == [["Bern", 1.5, 160]]


def test_a_sheet_can_be_named(tmp_path):
    path = workbook(tmp_path, First=TABLE, Towns=NAMED, **{"1": "a,b\n1,2\n"})
    assert [read(path, sheet=name).X.shape[1] for name in ("first", "TOWNS", "2", "1")] == [
        2,
        3,
        3,
        1,
    ]
    with pytest.raises(DataError, match="no sheet '4'; there are 'First', 'Towns'"):
        read(path, sheet="4")


def test_a_percentage_in_a_workbook_is_what_it_shows(tmp_path):
    book = openpyxl.Workbook()
    formats = ["0.0%", "0%;[Red]-0%", '0.0"%"', r"0.0\%", "0.00"]
    book.active.append([*"abcde", "y"])
    for value in 0.07, 0.123, 1, -0.00001:
        book.active.append([value] * 6)
        for cell, format in zip(book.active[book.active.max_row], [*formats, "0%"], strict=True):
            cell.number_format = format
    book.save(tmp_path / "a.xlsx")
    data = read(tmp_path / "a.xlsx", strings=list("abcde"))
    assert list(data.X["a"]) == list(data.X["b"]) == ["7%", "12.3%", "100%", "-0.001%"]
    assert rows(data.X[["c", "d", "e"]])[1] == ["0.123"] * 3


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Abs 1198", ("Abs ", 1198, "")),
        ("X900.5", ("X", 900.5, "")),
        ("X.900,5", ("X.", 900.5, "")),
        ("4000 cm-1", ("", 4000, " cm-1")),
        ("S2_400 (nm)", ("S2_", 400, " (nm)")),
        ("band-1", ("band-", 1, "")),
        ("ppm -0.5", ("ppm ", -0.5, "")),
        ("1.5e+03", ("", 1500, "")),
        ("fat", None),
    ],
)
def test_a_name_is_split_at_its_last_number(name, parts):
    assert axis.split(name) == parts


@pytest.mark.parametrize("step", [2, -2])
@pytest.mark.parametrize(
    "form", ["Abs {}", "wl{}", "X{}.5", "nm_{}", "{} nm", "R_{}", "{} cm-1", "{}", "A({})"]
)
def test_a_wavelength_is_never_the_default_target(tmp_path, form, step):
    table = spectra([form.format(1000 + step * k) for k in range(-10, 10)])
    data = read_text(tmp_path, table.to_csv(index=False))
    assert (data.X.shape, data.y) == ((30, 20), None)
    assert "so there is no target" in str(data.notes)
    table.insert(0, "sample", [f"S{k}" for k in range(30)])
    assert read_text(tmp_path, table.to_csv(index=False)).y is None
    table.insert(0, "NO3", np.arange(30) % 9 + 0.5)
    assert read_text(tmp_path, table.to_csv(index=False)).target_name == "NO3"


@pytest.mark.parametrize("form", ["V{}", "Band {}"])
def test_numbered_columns_are_a_spectrum_if_their_values_are(tmp_path, form):
    table = spectra([form.format(k + 1) for k in range(20)])
    assert read_text(tmp_path, table.to_csv(index=False)).y is None
    table[form.format(21)] = np.arange(30) % 3
    table.insert(0, "age", np.arange(30) % 9 + 0.5)
    assert read_text(tmp_path, table.to_csv(index=False)).target_name == form.format(21)


@pytest.mark.parametrize(
    "names",
    [
        [f"V{k + 1}" for k in range(14)],
        [str(k) for k in range(14)],
        ["age", *(f"Q{k + 1}" for k in range(10))],
        ["size", *map(str, range(2015, 2024))],
        ["size", "pop1990", "pop2000", "pop2010", "pop2020"],
        ["size", "week4", "week8", "week12", "week16"],
    ],
)
def test_other_numbered_columns_end_in_the_target(tmp_path, names):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, len(names))), columns=names)
    assert read_text(tmp_path, table.to_csv(index=False)).target_name == names[-1]


@pytest.mark.parametrize("decimals", [0, 2])
@pytest.mark.parametrize("scale", [1, 3000])
@pytest.mark.parametrize("vial", ["{}", "V{:02}"])
def test_a_header_may_mix_words_and_numbers(tmp_path, decimals, scale, vial):
    peaks = np.random.default_rng(0).uniform(0, scale, (30, 3))
    body = "".join(
        f"{vial.format(k)},{['north', 'south'][k % 2]},"
        + ",".join(f"{value:.{decimals}f}" for value in row)
        + f",{['leaf', 'root', 'stem'][k % 3]}\n"
        for k, row in enumerate(peaks)
    )
    data = read_text(tmp_path, "Vial,Site,1004,621,1450,Tissue\n" + body)
    assert (data.feature_names, len(data)) == (["Vial", "Site", "1004", "621", "1450"], 30)
    for text in body, body.replace("leaf", "seed", 1):
        assert len(read_text(tmp_path, text, target=6)) == 30


def test_a_test_file_need_not_have_the_sheet_that_was_named_for_training(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    rows = [("dose", "y"), *((k / 2, "pq"[k % 7 > 2]) for k in range(30))]
    for name, title in ("old", "May"), ("new", "June"):
        book = openpyxl.Workbook()
        book.active.title = title
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / f"{name}.xlsx")
    options = {"sheet": "may", "C": 1, "gamma": 1, "independent": True}
    model = train(tmp_path / "old.xlsx", test=tmp_path / "new.xlsx", **options)
    assert len(model.training.test_data) == 30
    with pytest.raises(ValueError, match="June"):
        predict(model, tmp_path / "new.xlsx", sheet="may")
