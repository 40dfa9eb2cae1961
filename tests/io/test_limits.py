import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reading import read_text, write

from widemargin.io import DataError, limits, read, read_chunks


@pytest.mark.parametrize("filler", [b"\0", b"1", b"\n", b"1,2\n", b"1 1:1\n"])
def test_a_gzip_bomb_is_refused_whole_or_in_chunks(tmp_path, monkeypatch, filler):
    monkeypatch.setattr(limits, "BOMB_BYTES", 8 << 20)
    path = write(tmp_path, gzip.compress(filler * (2**20 // len(filler))) * 1000)
    for reader in (read, lambda path: list(read_chunks(path))):
        with pytest.raises(DataError, match="bomb"):
            reader(path)


def test_xlsx_and_parquet_bombs_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BOMB_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * (2 << 20))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = 1, 2
    book.save(tmp_path / "corners")
    pd.DataFrame({"x": np.zeros(10**6), "y": 0}).to_parquet(tmp_path / "constant")
    for name in ("packed", "corners", "constant"):
        with pytest.raises(DataError, match="bomb"):
            read(tmp_path / name)


def test_a_file_past_the_size_limit_can_still_be_read_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "BOMB_BYTES", 1 << 20)
    text = "".join(f"1 1:{i}\n" for i in range(300_000))
    for content in (text, gzip.compress(text.encode(), 1)):
        with pytest.raises(DataError, match="larger than the limit"):
            read_text(tmp_path, content, "d")
        assert sum(map(len, read_chunks(tmp_path / "d"))) == 300_000


def test_a_line_or_a_row_past_its_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(DataError, match="more columns than the limit"):
        read_text(tmp_path, "1," * limits.MAX_COLUMNS + "1\n")
    monkeypatch.setattr(limits, "MAX_LINE", 2 << 20)
    with pytest.raises(DataError, match="line 3 is longer than the limit"):
        read_text(tmp_path, "a,b\n1,2\n" + "x" * (3 << 20))


def test_a_table_of_50000_columns_is_ordinary(tmp_path):
    X = np.random.default_rng(0).integers(1000, size=(6, 50_000))
    names = ",".join(f"x{j}" for j in range(50_000))
    body = "".join(",".join(row) + ",u\n" for row in X.astype(str).tolist())
    assert np.array_equal(read_text(tmp_path, f"{names},y\n{body}").X, X)


def test_sparse_rows_are_made_dense_only_within_a_limit(tmp_path, monkeypatch):
    names = "".join(f"@attribute x{i} numeric\n" for i in range(18))
    head = f"@relation r\n@attribute kind {{a,b}}\n{names}@attribute y numeric\n@data\n"
    (path := tmp_path / "rows.arff").write_text(head + "{0 b, 3 1}\n" * 100)
    layout = read(path).layout
    monkeypatch.setattr(limits, "MAX_CELLS_MADE_DENSE", 1000)
    with pytest.raises(DataError, match="'kind' makes these sparse rows a dense table"):
        read(path)
    assert sum(map(len, read_chunks(path, like=layout))) == 100


def test_too_many_attributes_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 10)
    with pytest.raises(DataError, match="more columns than the limit"):
        read_text(tmp_path, "@relation r\n" + "@attribute a unparsable\n" * 11 + "@data\n")


def test_a_title_does_not_hide_the_separator_of_very_long_lines(tmp_path):
    line = ";".join(["1.0000000000000000000000000000000000000000000000000"] * 25_000)
    assert read_text(tmp_path, "Title\n" + f"{line}\n" * 3, target=False).X.shape == (3, 25_000)


def test_too_many_rows_to_transpose_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2000)
    for end in "\n", "\r", "\r\r\n":
        text = f"gene,a,b{end}" + f"g,1,2{end}" * 2000
        assert read_text(tmp_path, text, transpose=True).X.shape == (2, 2000)
        for more in f"g,1,2{end}", f"a line,that,cannot,be,parsed{end}" * 1001:
            with pytest.raises(DataError, match="more rows to transpose than the limit of 2,000"):
                read_text(tmp_path, text + more, transpose=True)
