"""Tables as people save them give the clean file's result, or a message that names the cause."""

import bz2
import gzip
import lzma
import os
import threading
import unicodedata
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from reading import read_text, rows, write

from widemargin.io import DataError, read

CLEAN = """\
city,day,price,count,label
Zürich,2024-01-13,1234.5,3,yes
Köln,2024-02-01,-2.25,1200,no
São Paulo,2024-03-05,0.125,7,yes
"""
X = [
    ["Zürich", datetime(2024, 1, 13), 1234.5, 3],
    ["Köln", datetime(2024, 2, 1), -2.25, 1200],
    ["São Paulo", datetime(2024, 3, 5), 0.125, 7],
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def with_days(*days):
    text = CLEAN
    for old, new in zip(("2024-01-13", "2024-02-01", "2024-03-05"), days, strict=True):
        text = text.replace(old, new)
    return text


SAME = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "split accents": unicodedata.normalize("NFD", CLEAN),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,5", "1.234,5").replace("1200", "1.200"),
    "thousands spaces": GERMAN.replace("1234,5", "1\xa0234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("1200", '"1,200"'),
    "quoted decimal commas": '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "separator line": "sep=;\n" + GERMAN,
    "title": "Sales, by city\n\n" + CLEAN,
    "padded titles": "Sales,,,,\nExported,2024-06-01,,,\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n  \n,,,,\n"),
    "spaces": CLEAN.replace(",", " , ").replace("Köln", ' "Köln" '),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "pandas' index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "totals": CLEAN + "Total,,1232.375,1210,\n",
    "repeated header": CLEAN.replace("Köln", "city,day,price,count,label\nKöln"),
    "accountants' minus": CLEAN.replace("-2.25", "(2.25)"),
    "typographic minus": CLEAN.replace("-2.25", "−2.25"),
    "units": CLEAN.replace(",3,", ",3 kg,").replace("1200", "1200 kg").replace(",7,", ",7 kg,"),
    "glued units": CLEAN.replace(",3,", ",3kg,").replace("1200", "1200kg").replace(",7,", ",7kg,"),
    "currency": CLEAN.replace("1234.5", '"R$ 1,234.50"')
    .replace("-2.25", "(R$ 2.25)")
    .replace("0.125", "R$ 0.125"),
    "units row of dashes": CLEAN.replace("label\n", "label\n-,-,[-],-,-\n"),
    "units row": CLEAN.replace("label\n", "label\n,,EUR,pieces,\n"),
    "units among dashes": CLEAN.replace("label\n", "label\n-,-,EUR,-,-\n"),
    "remark": CLEAN + "Source: the town halls\n",
    "midnight left out": with_days("13/01/2024", "01/02/2024 0:00", "05/03/2024 12:00:00 AM"),
    "czech dates": with_days("13. 1. 2024", "1. 2. 2024", "5. 3. 2024"),
    "japanese dates": with_days("2024年1月13日", "2024年2月1日", "2024年3月5日"),
    "day first": with_days("13/01/2024", "01/02/2024", "05/03/2024"),
    "month first": with_days("1/13/2024", "2/1/2024", "3/5/2024"),
    "month names": with_days("13 Jan 2024", "1 Feb 2024", "5 Mar 2024"),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_reads_as_the_clean_file(tmp_path, variant):
    data = read_text(tmp_path, SAME[variant])
    assert data.feature_names == ["city", "day", "price", "count"]
    assert rows(data.X) == X
    assert (data.target_name, list(data.y)) == ("label", ["yes", "no", "yes"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data"),
        ("a,b\n", "no rows"),
        (CLEAN + "Bern,2024-04-01,1.5\n", "line 5 has 3 cell"),
        (CLEAN.replace("1234.5", "1234,5"), "line 2 has 6 cell"),
        (CLEAN.replace("city,", ""), "line 2 has 5 cell.*row names"),
        (CLEAN.replace("Köln", '"Köln'), "line 3 has a quote"),
        (CLEAN.replace("-2.25", "about 2"), "line 3, column 'price': 'about 2'"),
        (CLEAN.replace("-2.25", "inf"), "line 3, column 'price'.*finite"),
        (CLEAN.replace("02-01", "02-31"), "line 3, column 'day'"),
        (with_days("03/01/2024", "01/02/2024", "05/03/2024"), "day first or month first"),
        ("a\tb\n1,234\tx\n5\ty\n", "line 2, column 'a'.*decimal comma or a thousands"),
        ("1,0.5,0.25\n2,0.1,0.75\n1,0.3,0.5\n2,0.7,0.1\n", "target=1 or target=3"),
        (b"a,b\n1,\x00\n", "line 2 holds a NUL"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ('{"a": 1, "b": 2}\n', "JSON"),
        (b"PK\x03\x04 and no more", "not an xlsx workbook"),
        (b"PAR1 and no more", "not a Parquet file"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=rf"data\.csv: .*{message}"):
        read_text(tmp_path, content)


@pytest.mark.parametrize(
    ("target", "name"), [("a", "a"), ("B", "b"), (1, "a"), ("2", "b"), (-1, "3"), ("3", "3")]
)
def test_the_target_is_a_name_or_a_position(tmp_path, target, name):
    assert read_text(tmp_path, "a,b,c,3\n1,2,3,4\n", target=target).target_name == name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["a", "b"]}, "a path or a data frame, not list"),
        ({"target": 1.5}, "target must be"),
        ({"transpose": "maybe"}, "transpose must be"),
        ({"like": "train.csv"}, "like must be"),
        ({"encoding": 8}, "encoding must be"),
        ({"window": 5, "step": 10**30}, "step must be"),
    ],
)
def test_an_option_of_the_wrong_kind_is_named(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, CLEAN, **options)


def test_a_wrong_target_is_refused_and_false_means_none(tmp_path):
    with pytest.raises(DataError, match="no column is named 'z'; there are 'a', 'b'"):
        read_text(tmp_path, "a,b\n1,2\n", target="z")
    with pytest.raises(DataError, match="from 1 to 2"):
        read_text(tmp_path, "a,b\n1,2\n", target="0")
    data = read_text(tmp_path, "a,b\n1,2\n", target=False)
    assert (rows(data.X), data.y) == ([[1, 2]], None)


@pytest.mark.parametrize(
    ("labels", "y", "spelt"),
    [
        (["+1", "-1", "01", "1.0"], [1, -1, 1, 1], None),
        (["NA", "EU", "None", "true"], ["NA", "EU", "None", "true"], None),
        (["None", "1", "None", "1"], ["None", "1", "None", "1"], None),
        (["1.5", "NA", "", "?"], [1.5, None, None, None], ["1.5", None, None, None]),
    ],
)
def test_labels_keep_their_spelling(tmp_path, labels, y, spelt):
    data = read_text(tmp_path, "x,y\n" + "".join(f"0.5,{label}\n" for label in labels))
    assert (rows(data.y), list(data.labels)) == (y, spelt or labels)


@pytest.mark.parametrize(
    ("first_row", "is_header"),
    [
        ("400,402,404,406,408,kind", True),
        ("0,1,2,3,4,5", True),
        ("2019,2020,2021,2022,2023,class", True),
        ("0.1,0.2,0.3,0.4,0.5,a", False),
        ("0.3,0.1,0.9,0.2,0.5,rare", False),
    ],
)
def test_a_header_may_be_numbers(tmp_path, first_row, is_header):
    body = "".join(f"{i}.5,1.5,2.5,0.5,{i},{'ab'[i % 2]}\n" for i in range(6))
    assert len(read_text(tmp_path, f"{first_row}\n{body}")) == 7 - is_header


def test_a_title_over_a_table_without_header_is_not_its_header(tmp_path):
    data = read_text(tmp_path, "Results,,\n0.5,1.5,a\n2.5,3.5,b\n")
    assert (rows(data.X), data.layout.header) == ([[0.5, 1.5], [2.5, 3.5]], False)


def test_quotes_in_free_text_between_tabs_are_text(tmp_path):
    texts = ['"Win a prize', "see you, then", 'he said no"', '"Fine" by me']
    content = "".join(f"{'ab'[i % 2]}\t{text}\n" for i, text in enumerate(texts))
    data = read_text(tmp_path, content, "sms.tsv")
    assert (rows(data.X), list(data.y)) == ([[text] for text in texts], list("abab"))


def test_a_column_of_codes_is_text_and_the_note_says_why(tmp_path):
    data = read_text(tmp_path, "doors,y\n2,a\n3,b\n4,a\n5more,b\n")
    assert rows(data.X) == [["2"], ["3"], ["4"], ["5more"]]
    assert "line 5, column 'doors'" in data.notes[0]


def test_columns_of_one_name_are_all_kept(tmp_path):
    data = read_text(tmp_path, "a,a,y\n1,2,3\n")
    assert (data.feature_names, rows(data.X)) == (["a", "a (2)"], [[1, 2]])


def test_the_table_is_found_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("sales")
    for row in (["Sales"], [], ["city", "day", "price", "count", "label"]):
        sheet.append([None, *row])
    for row, label in zip(X, ["yes", "no", "yes"], strict=True):
        sheet.append([None, *row, label])
    book.save(tmp_path / "sales.xlsx")
    data = read(tmp_path / "sales.xlsx")
    assert (rows(data.X), list(data.y)) == (X, ["yes", "no", "yes"])


def test_parquet_keeps_its_types_and_loses_pandas_index(tmp_path):
    frame = pd.DataFrame(X, columns=["city", "day", "price", "count"], index=[7, 3, 9])
    frame.assign(label=pd.Categorical(["u", None, "v"])).to_parquet(tmp_path / "t.parquet")
    data = read(write(tmp_path, gzip.compress((tmp_path / "t.parquet").read_bytes()), "t.gz"))
    assert (rows(data.X), list(data.y), data.task) == (X, ["u", None, "v"], "classification")


@pytest.mark.posix
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=write, args=(tmp_path, SAME["gzip"], "pipe"), daemon=True).start()
    assert rows(read(tmp_path / "pipe").X) == X


def test_samples_are_scikit_learns():
    from sklearn.datasets import load_diabetes, load_wine

    for name, load in (("wine", load_wine), ("diabetes", load_diabetes)):
        data, (X, y) = read(f"sample:{name}"), load(return_X_y=True)
        y = [f"class_{code}" for code in y] if name == "wine" else y
        assert (rows(data.X), list(data.y)) == (rows(X), list(y))
    with pytest.raises(DataError, match="digits"):
        read("sample:nothing")


def test_labels_that_look_alike_are_never_merged_silently(tmp_path):
    assert "count as one" in read_text(tmp_path, "x,y\n1,1.1\n2,1.10\n").notes[0]
    assert list(read_text(tmp_path, "x,y\n1,yes\n2,Yes\n").y) == ["yes", "Yes"]
    codes = ["9007199254740992", "9007199254740993"]
    assert list(read_text(tmp_path, "x,y\n1,{}\n2,{}\n".format(*codes)).y) == codes


def test_infinities_never_make_a_column_of_text(tmp_path):
    with pytest.raises(DataError, match="line 3, column 'x'"):
        read_text(tmp_path, "x,y\n1,u\n" + "-Inf,v\n" * 5)


def test_a_first_text_with_a_rare_label_is_not_a_header(tmp_path):
    data = read_text(tmp_path, "rare\tsee you at noon\na\twin now\na\tok then\n", "d.tsv")
    assert list(data.y) == ["rare", "a", "a"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["950", "1.200", "12.345"], [950, 1200, 12345]),
        (["950 €", "1.200 €", "12.345 €"], [950, 1200, 12345]),
        (["1.200", "12.345", "2.500"], [1.2, 12.345, 2.5]),
        (["1,23,456.5", "12.5", "1,00,00,000"], [123456.5, 12.5, 1e7]),
        (["$ 1.50", "$ -", "$ (2.00)"], [1.5, 0, -2]),
        (["1,5", "#NV", "#¡DIV/0!", "#WERT!", "2"], [1.5, *[float("nan")] * 3, 2]),
    ],
)
def test_amounts_as_each_country_writes_them(tmp_path, cells, values):
    data = read_text(tmp_path, "amount;label\n" + "".join(f"{cell};a\n" for cell in cells))
    assert data.X[:, 0].tolist() == pytest.approx(values, nan_ok=True)


def test_names_with_units_are_still_a_header(tmp_path):
    data = read_text(tmp_path, "5cm,10cm,soil\n1,2,clay\n3,4,sand\n")
    assert data.feature_names == ["5cm", "10cm"]


def test_a_header_that_could_be_data_gets_a_note(tmp_path):
    data = read_text(tmp_path, "red,big,yes\nblue,small,no\nblue,tiny,no\n")
    assert "took line 1 as the header" in data.notes[0]


@pytest.mark.parametrize(
    ("order", "day"), [("dmy", (2003, 2, 1)), ("mdy", (2003, 1, 2)), ("ymd", (2001, 2, 3))]
)
def test_the_order_of_a_date_can_be_stated(tmp_path, order, day):
    (path := tmp_path / "days.csv").write_text("day,label\n01/02/03,a\n")
    assert read(path, date_order=order).X["day"][0] == datetime(*day)


def test_two_columns_of_a_needed_name_are_refused_in_a_later_file(tmp_path):
    layout = read_text(tmp_path, "a,label\n1,x\n2,y\n").layout
    (path := tmp_path / "later.csv").write_text("a,a\n1,2\n")
    with pytest.raises(DataError, match="two different columns are named 'a'"):
        read(path, like=layout)


def test_a_later_column_of_text_keeps_its_line_breaks(tmp_path):
    layout = read_text(tmp_path, "text,label\ngood film,x\nbad film,y\n").layout
    (path := tmp_path / "later.csv").write_text('text\ngood, fun\n"awful\nbore"\n')
    assert read(path, like=layout).X["text"].tolist() == ["good, fun", "awful\nbore"]


def test_a_placeholder_for_a_label_does_not_stop_a_later_file(tmp_path):
    layout = read_text(tmp_path, "a,price\n1,2.5\n2,3.5\n").layout
    (path := tmp_path / "later.csv").write_text("a,price\n1,pending\n2,4.5\n")
    later = read(path, like=layout)
    assert later.labels.tolist() == [None, "4.5"]
    assert "'pending'" in later.notes[0]
