"""Which columns are text, molecules or sequences, and what their features are."""

import io
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem, DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from structured import cases
from structured.cases import letters

from widemargin import save, train
from widemargin.preparation import Preparation
from widemargin.preparation.molecules import Molecules
from widemargin.preparation.ngrams import NGrams
from widemargin.preparation.sequences import Sequences
from widemargin.preparation.table import structured_columns
from widemargin.structured.distances import Compared

RANDOM = np.random.default_rng(0)
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def column(cells, name="x"):
    return pd.DataFrame({name: pd.Series(cells, dtype=object)})


def features(training, later):
    return Preparation().fit(column(training)).transform(column(later))


def random_words(alphabet, length):
    return [letters(RANDOM, alphabet, length) for _ in range(60)]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (cases.molecules(), Molecules),
        ([*cases.molecules(), "not known", None], Molecules),
        (random_words("ACGT", 12), Sequences),
        (random_words("acguACGUn", 30), Sequences),
        (random_words(AMINO_ACIDS, 9), Sequences),
        ([f"{each} {each}" for each in random_words("ACGT", 10)], Sequences),
        (["CCO", "CCN", "COC", "CC(C)O"] * 20, None),
        (["ACGTACGTAA", "ACGTACGTTT"] * 20, None),
        (random_words("CNOS", 5), None),
        (random_words("ACGT", 3), None),
        (random_words("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 10), None),
        (random_words("ABCDEF", 12), None),
        ([f"{deck}{number}" for deck in "BCF" for number in range(11, 100, 11)], None),
        ([f"C{k}-N{k}" for k in range(60)], None),
        ([f"[A{k}]" for k in range(60)], None),
        ([f"{a}{b}SON" for a in ("JOHN", "ROBERT", "PETER") for b in "AEIOUSTRLM"], None),
        ([f"the {a} is whiter" for a in random_words("aeist", 5)], NGrams),
    ],
)
def test_what_a_column_is_taken_for(cells, kind):
    assert structured_columns(column(cells), (), ()).get("x") is kind


def test_no_public_table_has_molecules_or_sequences(shared):
    paths = sorted((shared / "data" / "arena").glob("*.csv.gz"))
    assert paths
    for path in paths:
        assert {*structured_columns(pd.read_csv(path, nrows=200), (), ()).values()} <= {NGrams}


def test_spellings_of_a_molecule_have_the_same_features():
    spellings = ["Oc1ccccc1C", "CC1=C(O)C=CC=C1", " c1(C)c([OH])cccc1", "[H]Oc1ccccc1[CH3:4]"]
    rows = features(cases.molecules(30), [*spellings, "Oc1cccc(C)c1"]).toarray()
    assert_array_equal((rows == rows[0]).all(axis=1), [True] * 4 + [False])


def test_min_max_is_rdkits_tanimoto_also_for_substructures_that_training_lacked():
    known, later = cases.molecules(20), ["CC(=O)Oc1ccccc1C(=O)O", "C[C@H](N)C(=O)O", "[Na+].[Cl-]"]
    preparation = Preparation().fit(column(known))
    circular = preparation.table.encoders[0].components[0].distances[0]
    compared = Compared([circular], preparation.transform(column(known)), 1)
    [found] = compared.against(preparation.transform(column(later)))
    generator = GetMorganGenerator(radius=2, includeChirality=True)
    prints = {s: generator.GetSparseCountFingerprint(Chem.MolFromSmiles(s)) for s in known + later}
    alike = [[DataStructs.TanimotoSimilarity(prints[a], prints[b]) for b in later] for a in known]
    assert_allclose(1 - found / circular.weight, alike, atol=1e-12)


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("C1CC", "is no valid SMILES"),
        ("CC O", "is no valid SMILES"),
        ("CCé", "is no valid SMILES"),
        ("CC(C)(C)(C)C", "valence"),
        ("C" * 2001, "2,001 characters, and the limit is 2,000"),
    ],
)
def test_an_invalid_molecule_is_refused_with_its_row(cell, fault, capfd):
    X = cases.table("molecules", 30)
    X.loc[0, "y"], X.loc[6, "item"] = None, cell  # a row without a label does not shift the others
    with pytest.raises(ValueError, match=f"row 7, column 'item': .*{fault}"):
        train(X, target="y")
    assert not capfd.readouterr().err


def test_without_rdkit_the_refusal_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(ValueError, match=r"pip install 'widemargin\[molecules\]'"):
        train(cases.table("molecules", 30), target="y")


def test_case_spaces_and_u_for_t_make_no_difference_to_a_sequence():
    rows = features(cases.sequences(30), ["ACGTNNGT", "acgtnngt", "ACGU\nNN GU"]).toarray()
    assert (rows == rows[0]).all()


def test_the_composition_counts_the_kmers_without_an_ambiguous_letter():
    sequence, preparation = "ACGTACGRTTTAC-GT", Preparation().fit(column(cases.sequences(30)))
    row = preparation.transform(column(["GG", sequence, "CC"]))[1].toarray()[0]
    found = {name: row[at] for at, name in preparation.table.encoders[0].terms.items() if row[at]}
    expected = {}
    for k in range(1, 7):
        words = (sequence[at : at + k] for at in range(len(sequence) - k + 1))
        counts = Counter(word for word in words if {*word} <= {*"ACGT"})
        length = np.sqrt(6) * np.linalg.norm([*counts.values()])
        expected |= {word: count / length for word, count in counts.items()}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "cell", "fault"),
    [
        ("sequences", "ACGTLLE", "'L' at place 5, which is no letter of DNA"),
        ("sequences", "A" * 32_001, "32,001 letters, and the limit is 32,000"),
        ("text", "so " * 400_000, "characters, and the limit is 1,000,000"),
    ],
    ids=["foreign", "long sequence", "long text"],
)
def test_a_later_cell_that_cannot_be_read_is_refused(kind, cell, fault):
    with pytest.raises(ValueError, match=f"row 2, column 'x': .{{,70}} has .*{fault}"):
        features(cases.KINDS[kind](30), [None, cell])


@pytest.mark.parametrize("kind", cases.KINDS)
def test_empty_cells_are_learnt_from_and_answered(kind):
    X = cases.table(kind, 40)
    X.loc[:3, "item"] = None
    assert np.isfinite(train(X, target="y").decision_function(X[:2])).all()


def test_a_model_of_text_spells_out_no_address_number_or_full_name():
    X = cases.table("text", 40)
    X["item"] += " says Ada Quimby, zyx@wvu.org, 020 7946 0958"
    save(train(X, target="y"), file := io.BytesIO())
    assert b"superb" in file.getvalue()
    assert not [w for w in (b"zyx", b"wvu", b"7946", b"ada quimby") if w in file.getvalue().lower()]
