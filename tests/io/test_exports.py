"""What R, Weka, Excel, Arrow, aeon and spectrometers write is read as it was meant."""

import bz2
import datetime
import uuid
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import read_text, rows, write

from widemargin.io import DataError, limits, read, source

BODY = "".join(f"{k}.5,{k * 7 % 5}.25,{'ab'[k % 2]}\n" for k in range(8))
X = [[k + 0.5, k * 7 % 5 + 0.25] for k in range(8)]
NAMED = "".join(f'"r{k}",{line}\n' for k, line in enumerate(BODY.splitlines()))


@pytest.mark.parametrize(
    "content",
    [
        '"u","v","kind"\n' + NAMED,
        ('"u","v","kind"\n' + NAMED).replace(",", " "),
        ("u,v,kind\n" + NAMED).replace(",", "\t").replace('"', ""),
        "u,v,kind\n" + BODY.replace("a", "'a'").replace("b", "'b'"),
        ("u,v,kind\n" + BODY).replace(",", "  ").replace(".", ","),
        ("u,v,kind\n" + BODY).replace(",", "   ").replace("   a", '\t"a"').replace("   b", "\tb")
        .replace("   kind", "\tkind"),
        "u,v,kind\n" + BODY + "Mean,2.25,\nSD,1.4,\n",
        "u,v,kind\n" + BODY + "Mean,2.25,\nStandard deviation,1.4,\nCV (%),62,\nN,8,\n",
        *(bz2.compress(f"u,v,kind\n{BODY}".encode(), level) for level in (1, 5)),
    ],
)  # fmt: skip
def test_an_export_reads_as_the_clean_file(tmp_path, content):
    data = read_text(tmp_path, content)
    assert (data.feature_names, rows(data.X), "".join(data.y)) == (["u", "v"], X, "abababab")


def test_a_last_row_that_may_be_a_state_is_kept_with_a_note(tmp_path):
    data = read_text(tmp_path, "state,x,y\nOH,1,a\nNY,2,b\nCA,3,a\nSD,4,b\n")
    assert (len(data), "'SD'" in data.notes[0]) == (4, True)


def test_codes_may_be_parted_by_spaces(tmp_path):
    data = read_text(tmp_path, "".join(f"{k}.5 K{k % 3} M{k % 2} P1 {k % 2}\n" for k in range(9)))
    assert rows(data.X)[4] == [4.5, "K1", "M0", "P1"]


def test_a_model_that_learnt_single_quotes_keeps_them(tmp_path):
    layout = read_text(tmp_path, "c,y\n'a, b',u\nd,v\n").layout
    assert rows(read_text(tmp_path, "c\n'e'\n", like=layout).X) == [["e"]]
    released = replace(layout, quote=None)
    assert rows(read_text(tmp_path, "c,y\n'e',u\n", like=released).X) == [["'e'"]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-32"])
def test_text_is_text_whatever_it_starts_with_and_however_late_its_accent(tmp_path, encoding):
    text = "BMI,city,y\n" + "1.5,Bonn,a\n" * 200_000 + "2.5,Köln,b\n"
    assert read_text(tmp_path, text.encode(encoding)).X["city"].iloc[-1] == "Köln"


def test_a_stated_encoding_holds_for_later_files_that_are_not_unicode(tmp_path):
    text = "city,y\nŁódź,1\nGdańsk,2\n"
    data = read_text(tmp_path, text.encode("cp1250"), encoding="Windows-1250")
    for encoding in "cp1250", "utf-8":
        later = read_text(tmp_path, text.encode(encoding), like=data.layout)
        assert rows(later.X) == rows(data.X) == [["Łódź"], ["Gdańsk"]]
    with pytest.raises(DataError, match="line 2 is not valid utf-8"):
        read_text(tmp_path, text.encode("cp1250"), encoding="utf8")
    with pytest.raises(ValueError, match="encoding must be"):
        read_text(tmp_path, text, encoding="hex")


@pytest.mark.parametrize("names", ["Crop,480,560,660,840", ",4,3,2,1,0", "0.1,0.2,0.3,0.4,0.5,0.6"])
def test_wavelengths_are_a_header(tmp_path, names):
    values = np.random.default_rng(0).random((12, names.count(",")))
    first = ["rye", "oat"] * 6 if "Crop" in names else np.arange(12) * 0.37
    body = pd.DataFrame(values, index=first).to_csv(header=False)
    assert len(read_text(tmp_path, f"{names}\n{body}", target=False)) == 12


def test_the_header_can_be_stated(tmp_path):
    assert read_text(tmp_path, "7,3,9\n" + BODY, header="yes").feature_names == ["7", "3"]
    assert len(read_text(tmp_path, "red,yes\nblue,no\n", header=False, target=2)) == 2
    assert "header='yes'" in read_text(tmp_path, "7,3,Kind\n" + BODY).notes[0]


def test_a_wavelength_is_not_the_target_beside_a_named_quantity(tmp_path):
    text = "fat,900,902,904,906,908\n" + "".join(f"{k}.5,1,2,{k},4,5\n" for k in range(5))
    assert read_text(tmp_path, text).target_name == "fat"
    data = read_text(tmp_path, text.replace("90", ""), target="2")
    assert (data.target_name, "not as the position of '0'" in str(data.notes)) == ("2", True)


def test_na_is_no_label_unless_it_is_among_codes(tmp_path):
    assert list(read_text(tmp_path, 'x,y\n1,"ill"\n2,NA\n3,"-"\n').y) == ["ill", None, "-"]
    assert "'NA' as a class" in read_text(tmp_path, "x,y\n1,EU\n2,NA\n").notes[0]


def test_durations_are_seconds_and_serial_dates_are_noted(tmp_path):
    data = read_text(tmp_path, 'took,visit_date,y\n1:30,45321,a\n"1 day, 0:00:01.5",45400,b\n')
    assert rows(data.X) == [[5400, 45321], [86401.5, 45400]]
    assert "'visit_date' as numbers, though they look like Excel's serial" in str(data.notes)


def test_times_are_read_as_clocks_and_stopwatches_write_them(tmp_path):
    cells = ["12:00:01 AM", "1:30 PM", "10:00:00,25", "01:30.5", "75:00.0"]
    data = read_text(tmp_path, "at;y\n" + "".join(f"{cell};a\n" for cell in cells))
    assert data.X[:, 0].tolist() == [1, 48600, 36000.25, 90.5, 4500]


@pytest.mark.parametrize(("separator", "mark"), [",.", ";,", "\t."])
def test_long_rows_are_read_as_short_ones_are(tmp_path, separator, mark):
    values = np.random.default_rng(0).normal(size=(12, 700))
    values[3, -1] = np.nan
    frame = pd.DataFrame(values).add_prefix("x").assign(y=["+1", "02"] * 6)
    frame.insert(300, "site", ["a", " b", ""] * 4)
    head, *lines = frame.to_csv(index=False, sep=separator, decimal=mark).splitlines(True)
    for extra in "", head, separator * 701 + "\n":
        data = read_text(tmp_path, "".join([head, *lines, extra, *lines]))
        assert rows(data.X.drop(columns="site")) == rows(values) * 2
        assert (rows(data.X["site"]), list(data.labels)) == (
            ["a", "b", None] * 8,
            ["+1", "02"] * 12,
        )
    with pytest.raises(DataError, match="line 14 has 701 cell"):
        read_text(tmp_path, "".join([head, *lines, lines[0].partition(separator)[2], *lines]))


@pytest.mark.parametrize("fault", ["1,2\n", "1,2,a,4\n", '1,"2,a\n', "1,x,a\n"])
def test_a_fault_far_down_names_its_line(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(source, "BLOCK", 500)
    text = "u,v,kind\n" + BODY * 40 + '1,2,"two\nlines"\n\n1,,\n' + BODY * 40 + fault + BODY * 9
    with pytest.raises(DataError, match="line 646"):
        read_text(tmp_path, text)


def test_a_quoted_cell_before_a_whole_number_is_no_decimal_comma(tmp_path):
    assert rows(read_text(tmp_path, 'x,c,y\n1.234,"a",17\n2.345,"b",25').X)[0] == [1.234, "a"]


def test_merged_cells_fill_their_rows_and_formulas_without_results_are_noted(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], ["who", "x", "f", "y"], ["ann", 1, "=B3", "u"], [None, 2], ["bo", 3]):
        book.active.append(row)
    for area in "A1:D1", "A3:A4", "D3:D5":
        book.active.merge_cells(area)
    book.save(tmp_path / "a.xlsx")
    data = read(tmp_path / "a.xlsx")
    assert rows(data.X) == [["ann", 1, None], ["ann", 2, None], ["bo", 3, None]]
    assert (list(data.y), "formula" in str(data.notes)) == (["u"] * 3, True)


def test_parquets_rarer_types_are_read(tmp_path):
    columns = {
        "uuid": pa.array([uuid.UUID(int=n << 120).bytes for n in (200, 201)], pa.binary(16)),
        "period": pa.array(pd.Series(pd.period_range("2024-01", periods=2, freq="M"))),
        "took": pa.array([datetime.timedelta(days=2), None]),
        "at": pa.array([datetime.time(1, 2, 3), datetime.time(0)]),
    }
    pq.write_table(pa.table(columns | {"y": ["a", "b"]}), tmp_path / "a")
    X = read(tmp_path / "a").X
    assert (X["uuid"].nunique(), X["period"].diff()[1]) == (2, 1)
    assert rows(X[["took", "at"]]) == [[172800, 3723], [None, 0]]


def test_indicators_in_parquet_are_no_bomb(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BOMB_BYTES", 1 << 20)
    codes = np.random.default_rng(0).integers(300, size=20_000)
    pd.get_dummies(codes, prefix="c", dtype=np.uint8).to_parquet(tmp_path / "a")
    assert read(tmp_path / "a", target=False).X.argmax(axis=1).tolist() == codes.tolist()


LONG_AGO = datetime.date.today().year - 75


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("d/M/yy", f"7/5/{LONG_AGO % 100:02}", f"{LONG_AGO}-05-07"),
        ("yyyy-MM-dd HH:mm:ss.S", "2024-05-17 10:30:00.25", "2024-05-17 10:30:00.025"),
        ("yyyyMMdd hh:mm aaa", "20240517 03:30 PM", "2024-05-17 15:30"),
        ("yyyy-MM-dd HH:mm zzzz", "2024-05-17 10:30 GMT-2:00", "2024-05-17 12:30"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Fri May 17 10:30:00 PDT 2024", "2024-05-17 17:30"),
    ],
)
def test_arff_dates_are_javas(tmp_path, pattern, cell, moment):
    text = f"@relation r\n@attribute d date '{pattern}'\n@attribute c {{a\xa0b}}\n@data\n"
    data = read_text(tmp_path, f"{text}'{cell}',a\xa0b\n")
    assert (data.X["d"][0], data.y[0]) == (pd.Timestamp(moment), "a\xa0b")


def test_a_relation_keeps_its_orientation_in_a_later_file(tmp_path):
    head = "@relation r\n@attribute s relational\n" + "@attribute x real\n" * 3 + "@end s\n@data\n"
    train = read_text(tmp_path, head + "'1,2,3\\n4,5,6'\n'7,8,9'\n")
    later = read(write(tmp_path, head + "'1,2,3\\n4,5,6'\n"), like=train.layout)
    assert rows(later.X[0]) == rows(train.X[0]) == [[1, 4], [2, 5], [3, 6]]


def test_aeons_closing_colon_is_no_channel(tmp_path):
    data = read_text(tmp_path, "@problemName a\n@classLabel false\n@data\n1,2:3,4:\n")
    assert rows(data.X) == [[[1, 2], [3, 4]]]


def test_dates_may_be_centuries_away(tmp_path):
    for cells in ("1631-10-15", "9999-12-31"), ("15/10/1631", "31/12/9999"):
        X = read_text(tmp_path, "day,y\n{},a\n{},b\n".format(*cells)).X
        assert rows(X) == [[datetime.datetime(1631, 10, 15)], [datetime.datetime(9999, 12, 31)]]
