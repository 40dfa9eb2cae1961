"""Which columns are molecules or sequences, and which of their rows belong together."""

import numpy as np
import pandas as pd
import pytest
from structured import cases

from widemargin import evaluate, read
from widemargin.preparation import Preparation

pytest.importorskip("rdkit")
PROTEIN = "ACDEFGHIKLMNPQRSTVWY"
SURNAMES = "Smith Davies Evans Wright Walker White Edwards Green Harris Clarke Patel Lewis"


def drawn(alphabet, length, count=40):
    random = np.random.default_rng(0)
    return [cases.letters(random, alphabet, length) for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "cells", "finding"),
    [
        ("smiles", cases.molecules(6) * 10, "molecules"),
        ("compound", cases.molecules(16) * 4, "molecules"),
        ("smiles", [*cases.molecules(30), "NA"], "molecules"),
        ("site", drawn("ACGT", 40, 12) * 5, "DNA"),
        ("sequence", drawn("ACGT" * 8 + "RYKMSW", 40), "DNA"),
        ("sequence", drawn(PROTEIN, 4), "protein"),
        ("sequence", drawn(PROTEIN + "B", 40), "protein"),
        ("sequenced_by", [a + b.lower() for a in SURNAMES.split() for b in ("", "en")], None),
        ("customer_id", drawn(PROTEIN, 10), None),
    ],
)
def test_a_column_is_taken_for_what_it_holds(name, cells, finding):
    notes = Preparation().fit(pd.DataFrame({name: cells, "n": range(len(cells))})).notes_
    kinds = [kind for kind in ("molecules", "DNA", "protein") if kind in " ".join(notes)]
    assert kinds == ([finding] if finding else [])


def test_a_column_with_some_bad_cells_is_refused_and_not_dropped():
    cells = [each + "(" * (k % 7 == 3) for k, each in enumerate(cases.molecules(40))]
    with pytest.raises(ValueError, match=r"row 4.*no valid SMILES"):
        Preparation().fit(pd.DataFrame({"structure": cells, "n": range(40)}))


def test_repeats_of_a_sequence_do_not_flatter_though_another_column_differs():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"site": drawn("ACGT", 30, 50), "y": random.permutation(50) % 2})
    table = pd.concat([table] * 3).sample(frac=1, random_state=0).assign(warmth=random.random(150))
    options = {"target": "y", "folds": 3, "C": 100, "gamma": 0.3}
    assert evaluate(table, **options).score < 0.7
    assert evaluate(table, independent=True, **options).score > 0.7


def test_a_field_that_few_records_have_is_not_the_target(tmp_path):
    from rdkit import Chem

    with Chem.SDWriter(str(path := tmp_path / "assay.sdf")) as file:
        for k, smiles in enumerate(cases.molecules(10)):
            molecule = Chem.MolFromSmiles(smiles)
            molecule.SetProp("pKi", str(5 + k / 4))
            if k == 4:
                molecule.SetProp("comment", "racemate")
            file.write(molecule)
    assert read(path).target_name == "pKi"
