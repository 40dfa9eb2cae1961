"""A kind of column is one class and one entry."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from widemargin.preparation import Preparation


def test_one_entry_is_enough_to_train_save_load_predict_and_refuse_an_export(tmp_path):
    program = Path(__file__).with_name("toy_encoder.py")
    done = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_numbers_come_first_and_what_is_used_is_told_before_what_is_dropped():
    rows = np.arange(30)
    table = {
        "bag": [[row] for row in rows],
        "site": "north",
        "id": [f"K-{row}" for row in rows],
        "says": [f"it is number {row}" for row in rows],
        "born": pd.to_datetime(rows, unit="D"),
        "town": ["Ely", "Rye"] * 15,
        "flat": 1.0,
        "age": rows / 2,
    }
    preparation = Preparation().fit(pd.DataFrame(table))
    columns = [encoder.columns for encoder in preparation.table.encoders]
    assert columns == [["flat", "age"], ["says"], ["born"], ["town"]]
    assert preparation.notes_ == [
        "categories, one indicator each: town",
        "dates, as a time and a place in the year, week and day: born",
        "free text, as the TF-IDF of its words, their pairs and their pieces: says",
        "dropped, as identifiers that differ in nearly every row: id",
        "dropped, as empty or the same in every row: site",
        "dropped, as nested tables: bag",
        "no effect, as empty or the same in every row: flat",
        "numbers are standardised (columns of only 0 and 1 are left as they are)",
    ]
