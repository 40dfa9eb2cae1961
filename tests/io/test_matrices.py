"""A gene matrix is turned, and joined to its labels by name."""

import gzip

import numpy as np
import pandas as pd
import pytest
from reading import read_text, rows, write

from widemargin.io import DataError, read_chunks

MATRIX = "gene\tS1\tS2\tS3\nTP53\t1.5\t2.5\t3.5\nMYC\t4\tNA\t6\n"
X = [[1.5, 4], [2.5, None], [3.5, 6]]
SHEET = "sample,donor,state\nS3,07,ill\nS1,07,well\nS2,8,ill\n"
GEO = """\
!Series_title\t"A study, with \"quotes"
!Series_summary\t"Text"

!Sample_title\t"first"\t"second"\t"third"
!Sample_geo_accession\t"S1"\t"S2"\t"S3"
!Sample_characteristics_ch1\t"tissue: blood"\t"tissue: blood"\t"state: ill"
!Sample_characteristics_ch1\t"state: well"\t"state: ill"\t"tissue: blood"
!series_matrix_table_begin
"ID_REF"\t"S1"\t"S2"\t"S3"
"TP53"\t1.5\t2.5\t3.5
"MYC"\t4\tnull\t6
!series_matrix_table_end
"""


@pytest.fixture
def joined(tmp_path):
    def joined(matrix=MATRIX, sheet=SHEET, transpose=True, **options):
        labels = write(tmp_path, sheet, "sheet.csv")
        return read_text(tmp_path, matrix, transpose=transpose, labels=labels, **options)

    return joined


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX,
        MATRIX.removeprefix("gene"),
        MATRIX.removeprefix("gene\t"),
        MATRIX.removeprefix("gene\t").replace("\t", ","),
        MATRIX.replace("\t", ";").replace(".", ","),
        "#1.2\n2\t3\nName\tDescription\tS1\tS2\tS3\nTP53\ta b\t1.5\t2.5\t3.5\nMYC\tc\t4\t\t6\n",
        gzip.compress(GEO.encode()),
        pd.DataFrame(X, ["S1", "S2", "S3"], ["TP53", "MYC"]).T.to_parquet(),
        GEO.replace("Text", "long " * 500_000),
    ],
    ids=range(9),
)
def test_samples_are_joined_to_labels_and_groups_by_name(joined, matrix):
    data = joined(matrix, groups="donor")
    assert (data.feature_names, rows(data.X)) == (["TP53", "MYC"], X)
    assert (list(data.y), list(data.groups)) == (["well", "ill", "ill"], ["07", "8", "07"])
    assert list(data.take([2, 0]).origins["sample"]) == ["S3", "S1"]


@pytest.mark.parametrize(
    ("matrix", "names"),
    [
        (",gene,S1,S2,S3\n1,TP53,1.5,2.5,3.5\n2,MYC,4,NA,6\n", ["TP53", "MYC"]),
        ("S1,S2,S3,gene\n1.5,2.5,3.5,TP53\n4,NA,6,MYC\n", ["TP53", "MYC"]),
        ("S1,S2,S3\n1.5,2.5,3.5\n4,NA,6\n", ["row 1", "row 2"]),
        (",S1,S2,S3\n7157,1.5,2.5,3.5\n4609,4,#DIV/0!,6\n", ["7157", "4609"]),
        ("m/z,ion,S1,S2,S3\n90.5,Ala,1.5,2.5,3.5\n76.1,Gly,4,NA,6\n", ["90.5", "76.1"]),
    ],
)
def test_neither_row_numbers_nor_a_sample_name_the_features(joined, matrix, names):
    data = joined(matrix)
    assert (data.feature_names, rows(data.X), list(data.y)) == (names, X, ["well", "ill", "ill"])


def test_a_matrix_may_have_no_header(tmp_path):
    data = read_text(tmp_path, MATRIX.partition("\n")[2], transpose=True, header="no")
    assert (data.feature_names, rows(data.X)) == (["TP53", "MYC"], X)


def test_a_sample_may_be_spelled_another_way_if_that_leaves_no_doubt(joined):
    data = joined(sheet=SHEET.replace("S1", "s1"))
    assert (list(data.y), "another way: 's1'" in str(data.notes)) == (["well", "ill", "ill"], True)
    data = joined("gene,3,1\na,1,2\n", "id,y\n1.0,u\n3.0,v\n")
    assert list(data.y) == ["v", "u"]
    with pytest.raises(DataError, match="data names these samples twice: 'S1'"):
        joined(MATRIX.replace("S2", "s1"))


def test_a_note_on_a_sheet_gives_no_advice_of_an_option_that_is_for_the_data(joined, tmp_path):
    notes = joined(sheet=SHEET.replace("well", "fièvre").encode("cp1252")).notes
    [note] = [note for note in notes if "read the text as" in note]
    assert note.startswith("in the sheet of labels: ")
    assert "overrules" not in note
    own = read_text(tmp_path, "a,y\n1,fièvre\n".encode("cp1252")).notes
    assert own[0].endswith("; encoding overrules this")


def test_a_sheet_has_the_stated_encoding_unless_it_is_unicode(joined):
    for encoding in "cp1250", "utf-8":
        data = joined(
            sheet=("Title\n" + SHEET.replace("well", "Łódź")).encode(encoding), encoding="cp1250"
        )
        assert data.y[0] == "Łódź"
        assert "in the sheet of labels: skipped the text above" in str(data.notes)


def test_a_sheet_may_be_one_column_from_r(joined):
    sheet = '"state"\n' + "".join(f'"S{k}" "{"ab"[k % 2]}"\n' for k in range(9))
    assert list(joined(sheet=sheet).y) == ["b", "a", "b"]


def test_samples_named_by_numbers_are_not_matched_with_row_numbers(joined):
    data = joined("gene,3,1,2\na,1,2,3\n", ",patient,y\n1,2,u\n2,3,v\n3,1,w\n")
    assert list(data.y) == ["v", "w", "u"]


def test_rows_can_be_joined_without_turning(joined):
    data = joined("x,sample\n1.5,S2\n2.5,S1\n3.5,S3\n", transpose=False, target="donor")
    assert (rows(data.X), list(data.y)) == ([[1.5], [2.5], [3.5]], [8, 7, 7])


def test_a_sample_missing_from_either_is_named(joined):
    data = joined(sheet=SHEET.replace("S1", "S9"))
    assert list(data.y) == [None, "ill", "ill"]
    assert "the sheet of labels lacks these samples of the data: 'S1'" in data.notes
    assert "the data lacks these samples of the sheet of labels: 'S9'" in data.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": SHEET + "S2,8,well\n"}, "sheet of labels names these samples twice: 'S2'"),
        ({"matrix": MATRIX.replace("S3", "S1")}, "header names these samples twice: 'S1'"),
        ({"sheet": SHEET.replace("S", "T")}, "names none of 'S1', 'S2', 'S3'; it has 'T3'"),
        ({"transpose": False}, "names none of 'TP53', 'MYC'.*give transpose=True"),
        ({"sheet": SHEET + "S4,1\n"}, r"sheet\.csv: line 5 has 2 cell"),
        ({"matrix": MATRIX + "RAS\t1.5\toops\t2\n"}, "'RAS'.*'oops'"),
        ({"sheet": "sample,twin,y\nS1,S2,a\nS2,S3,b\nS3,S1,a\n"}, "of 'sample', 'twin'"),
        ({"groups": "ward"}, "no column is named 'ward'"),
        ({"matrix": "1 1:2\n"}, "for a table"),
    ],
)
def test_a_doubtful_join_is_refused(joined, options, message):
    with pytest.raises(DataError, match=message):
        joined(**options)


def test_labels_may_be_a_row_of_the_matrix_or_a_data_frame(tmp_path):
    data = read_text(tmp_path, MATRIX.replace("TP53", "state\tu\tv\tu\nTP53"), transpose=True)
    assert (rows(data.X), list(data.y)) == (X, ["u", "v", "u"])
    sheet = pd.DataFrame({"dose": [0.5, 1.5, 2.5]}, index=["S2", "S3", "S1"])
    assert list(read_text(tmp_path, MATRIX, transpose=True, labels=sheet).y) == [2.5, 0.5, 1.5]


def test_a_series_matrix_brings_its_own_labels(tmp_path):
    for options in {}, {"transpose": True, "target": "state"}:
        data = read_text(tmp_path, GEO, **options)
        assert (rows(data.X), list(data.y)) == (X, ["well", "ill", "ill"])


def test_a_later_matrix_is_turned_and_matched_by_gene(tmp_path, joined):
    later = write(tmp_path, "id\tnew\nRAS\t0\nMYC\t8\nTP53\t7\n", "later.tsv")
    (data,) = read_chunks(later, like=joined().layout)
    assert (rows(data.X), data.y) == ([[7, 8]], None)


def test_only_a_matrix_that_looks_turned_gets_the_note(tmp_path):
    values = np.random.default_rng(0).random((50, 6))
    frame = pd.DataFrame(values, index=[f"n{k}" for k in range(50)])

    def is_noted(corner, names):
        text = frame.set_axis(names, axis=1).to_csv(index_label=corner)
        return "transpose=True" in str(read_text(tmp_path, text).notes)

    assert is_noted("", ["ctrl_1", "ctrl_2", "ctrl_3", "drug_1", "drug_2", "drug_3"])
    assert is_noted("Gene symbol", [5, 3, 9, 12, 1, 2])
    assert not is_noted("id", ["x1", "x2", "x3", "x4", "x5", "price"])
    frame.index = range(900, 950)
    assert is_noted("Wavelength (nm)", [f"oil {k}" for k in range(6)])
    assert not is_noted("id", [f"x{k}" for k in range(6)])


def counts(names, rows=60):
    """Genes that differ far more than the samples do, which were sequenced to several depths."""
    random = np.random.default_rng(0)
    means = np.outer(random.lognormal(4, 1.5, rows), random.uniform(0.5, 2, len(names)))
    return pd.DataFrame(random.poisson(means), columns=names)


RANDOM = np.random.default_rng(1)
GENES = [f"g{k}" for k in range(60)]
STARTS = RANDOM.integers(10**5, 10**8, 60)
ANNOTATIONS = {
    "featureCounts": {
        "Geneid": GENES,
        "Chr": [*range(1, 21), *range(1, 21), *range(1, 16), *"XXXYY"],
        "Start": STARTS,
        "End": STARTS + 900,
        "Strand": list("+-") * 30,
        "Length": RANDOM.integers(200, 5000, 60),
    },
    "entrez": {"symbol": GENES, "NCBI id": RANDOM.permutation(10**5)[:60]},
    "peaks": {"peak": GENES, "m/z": RANDOM.uniform(80, 900, 60), "RT": RANDOM.uniform(0, 20, 60)},
    "empty": {"Name": GENES, "Description": "na"},
    "axis": {"band": GENES, "λ": np.arange(60) * 0.5},
}


@pytest.mark.parametrize("names", [["S1", "S2", "S3", "S4"], ["liver", "lung", "skin"], ["new"]])
@pytest.mark.parametrize("kind", ANNOTATIONS)
def test_columns_that_describe_the_features_are_no_samples(tmp_path, kind, names):
    samples, annotations = counts(names), pd.DataFrame(ANNOTATIONS[kind])
    sheet = pd.DataFrame({"sample": names, "y": "ill"})
    for table, labels in (annotations.join(samples), None), (samples.join(annotations), sheet):
        data = read_text(tmp_path, table.to_csv(index=False), transpose=True, labels=labels)
        assert (data.feature_names, data.X.tolist()) == (GENES, samples.T.to_numpy().tolist())
        assert repr(annotations.columns[-1]) in str(data.notes)


@pytest.mark.parametrize("name", ["control", "start"])
def test_a_sample_stays_though_it_is_deeper_sorted_unlisted_or_oddly_named(tmp_path, name):
    table = counts([name, "S1", "S2", "S3"]).astype(float)
    table[name] *= 30 if name == "control" else 1
    sheet = pd.DataFrame({"sample": ["S1", "S2", "S3"], "y": list("aba")})
    for text in table.to_csv(), table.to_csv(index=False), table.sort_values("S1").to_csv():
        data = read_text(tmp_path, text, transpose=True, labels=sheet)
        assert list(data.origins["sample"]) == list(table)


def test_a_sample_that_the_sheet_names_stays_whatever_its_values(tmp_path):
    table = counts(["S1", "S2", "S3"]).assign(blank=0)
    sheet = pd.DataFrame({"sample": list(table), "y": list("abab")})
    assert len(read_text(tmp_path, table.to_csv(), transpose=True, labels=sheet)) == 4


def test_wavelengths_after_row_numbers_name_the_features_unless_training_did_not(tmp_path):
    table = counts(["a1", "a2", "a3"], 8)
    by_row = read_text(tmp_path, table.to_csv(), transpose=True).layout
    table.insert(0, "Wavelength (nm)", np.arange(900, 916, 2))
    data = read_text(tmp_path, table.to_csv(), transpose=True)
    assert (len(data), data.feature_names[:2]) == (3, ["900", "902"])
    assert read_text(tmp_path, table.to_csv(), like=by_row).X.tolist() == data.X.tolist()


def test_an_axis_of_any_name_is_no_sample_beside_a_single_one(tmp_path):
    table = pd.DataFrame({"x": np.arange(20) * 2.5, "oil": np.log1p(np.arange(20))})
    data = read_text(tmp_path, table.to_csv(index=False), transpose=True)
    assert (list(data.origins["sample"]), data.feature_names[1]) == (["oil"], "2.5")


def test_only_a_workbook_has_sheets(tmp_path):
    with pytest.raises(DataError, match="no workbook"):
        read_text(tmp_path, MATRIX, sheet="Data")
