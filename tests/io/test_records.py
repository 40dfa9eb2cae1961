"""FASTA and SDF."""

import gzip
from pathlib import Path

import pandas as pd
import pytest
from rdkit import Chem
from structured import cases

from widemargin import predict, read, train
from widemargin.cli import main
from widemargin.io import read_chunks, source

FASTA = ">a first one\nACGT\nacgn\n\n; a remark\n>b\nTT GG\n>c\n>d\nNAN\n"
SMILES = ["C[C@H](N)C(=O)O", "Oc1ccccc1", "C/C=C/C"]


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def fasta_of(sequences, names=None):
    names = names or [f"s{k}" for k in range(len(sequences))]
    return "".join(f">{name}\n{each}\n" for name, each in zip(names, sequences, strict=True))


def sdf_of(smiles, v3000=False):
    texts = []
    for k, each in enumerate(smiles):
        molecule = Chem.AddHs(Chem.MolFromSmiles(each))
        molecule.SetProp("_Name", f"m{k}" if k else "")
        for name, value in {"SMILES": each, "lab": "AB"[k % 2], "pKi": f"{k}.5"}.items():
            molecule.SetProp(name, value)
        texts.append(Chem.SDWriter.GetText(molecule, force_v3000=v3000))
    return "".join(texts)


@pytest.mark.parametrize("text", [FASTA, "\ufeff\n" + FASTA.replace("\n", "\r\n").strip()])
def test_fasta_gives_named_sequences(text):
    data = read(written("x.txt", text))
    assert data.X["sequence"].tolist() == ["ACGTacgn", "TTGG", None, "NAN"]
    assert (data.format, data.y, data.origins["sample"].tolist()) == ("fasta", None, [*"abcd"])


def test_labels_and_groups_come_from_a_sheet():
    sheet = written("sheet.csv", "id,donor,bound\nd,p,1\nc,p,0\nb,q,0\na,q,1\n")
    data = read(written("x.fa", FASTA), labels=sheet, groups="donor")
    assert (data.y.tolist(), data.groups.tolist()) == ([1, 0, 0, 1], [*"qqpp"])


def test_names_that_recur_are_labels():
    data = read(written("x.fa", fasta_of(cases.sequences(10), [0, 1] * 5)))
    assert data.y.tolist() == [0, 1] * 5


def test_each_file_of_a_list_or_a_folder_is_a_class():
    written("sites/free.fasta", fasta_of(["CCCC"]))
    written("sites/README.md", "Two classes.")
    Path("sites/bound.fa.gz").write_bytes(gzip.compress(fasta_of(["AAAA", "GGGG"]).encode()))
    for given in "sites", ["sites/bound.fa.gz", Path("sites/free.fasta")]:
        data = read(given)
        assert data.X["sequence"].tolist() == ["AAAA", "GGGG", "CCCC"]
        assert data.y.tolist() == ["bound", "bound", "free"]


def test_the_command_takes_a_file_for_each_class(capsys):
    sequences = cases.sequences(70)
    written("free.fa", fasta_of(sequences[:60:2]))
    written("bound.fa", fasta_of(sequences[1:60:2]))
    assert main(["train", "bound.fa", "free.fa", "-o", "m"]) == 0
    capsys.readouterr()
    assert main(["predict", "m", written("new.fa", fasta_of(sequences[60:]))]) == 0
    assert capsys.readouterr().out.split() == ["free", "bound"] * 5
    assert main(["train", "bound.fa", written("x.csv", "a,b\n1,2\n")]) != 0
    assert "x.csv: give one file of data, or one for each class" in capsys.readouterr().err


def test_a_model_of_a_table_reads_fasta_in_chunks(monkeypatch):
    X = cases.table("sequences", 40)
    model, path = train(X, target="y"), written("x.fa", fasta_of(X["item"]))
    monkeypatch.setattr(source, "BLOCK", 1000)
    assert len([*read_chunks(path)]) > 1
    assert predict(model, path).predictions.tolist() == X["y"].tolist()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (">a\nACGT\n>b\nAC?T\n", r"line 4: '\?' is no letter"),
        (">a\nA\n>b\n" + "ACGTACGTAC\n" * 3201, "line 3: .*'b' is longer than the limit of 32,000"),
    ],
    ids=["letter", "length"],
)
def test_a_fault_in_fasta_is_told_with_its_line(text, fault):
    with pytest.raises(ValueError, match=f"x.fa: {fault}"):
        read(written("x.fa", text))


def test_a_table_whose_first_heading_starts_like_fasta_is_a_table():
    assert read(written("x.csv", ">50,y\nyes,1\nno,0\n")).format == "csv"


@pytest.mark.parametrize(
    "text",
    [sdf_of(SMILES), sdf_of(SMILES, True), sdf_of(SMILES).replace("\n", "\r\n").strip("$\r\n")],
    ids=["V2000", "V3000", "trimmed"],
)
def test_sdf_gives_smiles_and_its_last_field_is_the_target(text):
    data = read(written("x", text))
    expected = pd.DataFrame({"smiles": SMILES, "lab": [*"ABA"]}, dtype=object)
    pd.testing.assert_frame_equal(data.X, expected, check_column_type=False)
    assert data.y.tolist() == [0.5, 1.5, 2.5]


def test_an_invalid_record_is_told_with_its_line():
    first, second = sdf_of(SMILES[:1]), sdf_of(["CC(C)(C)C"]).replace(" C   0", " O   0")
    with pytest.raises(ValueError, match=f"x.sdf: line {first.count(chr(10)) + 1}: .* no valid"):
        read(written("x.sdf", first + second))


def test_an_invalid_smiles_in_a_table_is_told_with_its_line():
    X = cases.table("molecules", 30)
    model = train(X, target="y")
    X.loc[20, "item"] = X["item"][3][:-3]  # which is also a part of an earlier line
    path = written("x.csv", "Assay 12\n\n" + X.to_csv(index=False))
    for command in train, lambda path: predict(model, path):
        with pytest.raises(ValueError, match=r"x\.csv: line 24, column 'item': .* no valid SMILES"):
            command(path)


def test_the_functions_take_a_list_of_files_for_the_classes():
    sequences = cases.sequences(40)
    files = [written(f"{name}.fa", fasta_of(sequences[k::2])) for k, name in enumerate("ny")]
    assert predict(train(files), files).scores.score == 1
