"""What another program writes, or the format's rules say to write, is read back exactly."""

import gzip
import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from reading import read_text, rows
from sklearn.datasets import dump_svmlight_file

finite = st.floats(allow_nan=False, allow_infinity=False)
gappy = st.none() | finite
texts = st.text("ab ,;\t\n'\"\\%{}é東", max_size=8).map("w{}z".format)
moments = st.datetimes(datetime(1901, 1, 1), datetime(2200, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0)
)
records = st.lists(st.tuples(gappy, texts, moments, st.sampled_from("uv")), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips")


def check(data, records):
    assert rows(data.X) == [list(record[:-1]) for record in records]
    assert list(data.y) == [record[-1] for record in records]


def frame(records):
    return pd.DataFrame(records, columns=["x", "s", "d", "label"]).astype({"x": float})


@given(records, st.sampled_from([",.", "\t.", ";,", "|."]), st.booleans())
def test_delimited(folder, records, marks, packed):
    text = frame(records).to_csv(index=False, sep=marks[0], decimal=marks[1]).encode()
    check(read_text(folder, gzip.compress(text) if packed else text), records)


@given(records)
def test_parquet(folder, records):
    check(read_text(folder, frame(records).to_parquet()), records)


@given(records)
def test_xlsx(folder, records):
    records = [(x and float(f"{x % 1e9:.15g}"), *rest) for x, *rest in records]  # Excel's digits
    frame(records).to_excel(file := io.BytesIO(), index=False)
    check(read_text(folder, file.getvalue()), records)


def number(value):
    return "?" if value is None else repr(value)


@given(records, st.booleans())
def test_arff(folder, records, is_sparse):
    text = "@RELATION r\n@attribute x real\n@attribute s string\n@attribute d date\n"
    text += "@attribute c {u, v}\n@data\n"
    for weight, (x, s, d, c) in enumerate(records):
        escaped = s.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
        cells = [number(x), f"'{escaped}'", d.isoformat(), c]
        pairs = [f"{i} {cell}" for i, cell in enumerate(cells) if cell not in ("0.0", "u")]
        text += "{" + ",".join(pairs) + "}" if is_sparse else ",".join(cells)
        text += f", {{{weight}}}\n"
    data = read_text(folder, text, "d")
    check(data, records)
    assert list(data.weights) == list(range(len(records)))


@given(
    arrays(
        float,
        (4, 5),
        elements=st.just(0) | st.floats(width=16, allow_nan=False, allow_infinity=False),
    ),
    st.booleans(),
)
def test_libsvm(folder, X, zero_based):
    X[0, 0] = X[0, -1] = 1
    file = io.BytesIO()
    dump_svmlight_file(X, [1, 2, -3, 4], file, zero_based=zero_based, query_id=[1, 1, 2, 2])
    data = read_text(folder, file.getvalue(), "d")
    np.testing.assert_allclose(data.X.toarray(), X, rtol=1e-15)  # The writer keeps 16 digits.
    assert (list(data.y), list(data.groups)) == ([1, 2, -3, 4], [1, 1, 2, 2])


series = st.lists(st.tuples(gappy, gappy), max_size=5).map(lambda points: [*points, (1.5, 2.5)])


@given(st.lists(series, min_size=1, max_size=4), st.booleans())
def test_ts(folder, cases, stamped):
    cases = [[list(channel) for channel in zip(*case, strict=True)] for case in cases]
    point = "({},{})" if stamped else "{1}"
    text = f"@problemName p\n@timeStamps {stamped}\n@targetLabel true\n@data\n"
    for i, case in enumerate(cases):
        for channel in case:
            text += ",".join(point.format(t, number(v)) for t, v in enumerate(channel)) + ":"
        text += f"{i}.5\n"
    data = read_text(folder, text, "d")
    assert (rows(data.X), list(data.y)) == (cases, [i + 0.5 for i in range(len(cases))])


@given(st.lists(series, min_size=1, max_size=4), st.sampled_from(["\t", ",", "  "]))
def test_ucr(folder, cases, separator):
    cases = [[value for value, _ in case] for case in cases]
    padded = [[i + 5, *case, *[None] * (6 - len(case))] for i, case in enumerate(cases)]
    text = "\n".join(separator.join(map(number, row)) for row in padded).replace("?", "NaN")
    data = read_text(folder, text, "A_TRAIN.txt")
    assert (rows(data.X), list(data.y)) == (cases, [row[0] for row in padded])
