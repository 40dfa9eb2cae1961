"""A new kind of column, and all that it takes. `test_encoders.py` runs this as a program."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from widemargin.io.spelling import as_text
from widemargin.preparation.encoder import Encoder
from widemargin.preparation.table import ENCODERS


@dataclass(frozen=True, eq=False)
class Colours(Encoder):
    column: str
    mean: np.ndarray

    holds = "colours"
    note = "colours, as red, green and blue"

    @classmethod
    def recognises(cls, column):
        return column.is_undeclared_text and all(re.fullmatch(r"#\w{6}", t) for t in column.texts)

    @classmethod
    def learn(cls, column, scaling):
        return cls(column.name, levels(column.texts).mean(axis=0))

    @property
    def columns(self):
        return [self.column]

    @property
    def feature_names(self):
        return [f"{self.column}: {primary}" for primary in ("red", "green", "blue")]

    def apply(self, table, tally):
        return levels(as_text(table[self.column])) - self.mean


def levels(texts):
    return np.array([list(bytes.fromhex(text[1:])) for text in texts]) / 64


def paints(seed):
    """Every colour differs, so that no other kind of column could make use of them."""
    random = np.random.default_rng(seed)
    rgb = random.integers(0, 100, (60, 3))
    rgb[::2, 0] += 150
    colours = ["#" + bytes(row).hex() for row in rgb.tolist()]
    return pd.DataFrame({"paint": colours, "size": random.random(60), "y": ["warm", "cold"] * 30})


def main():
    ENCODERS.insert(0, Colours)
    # The schema reads the list when it is first imported.
    from widemargin import load, save, to_onnx, train
    from widemargin.exchange.libsvm.writer import export

    paints(0).to_csv("train.csv", index=False)
    later = paints(1)
    trained = train("train.csv", C=1, gamma=0.3)
    save(trained, "model.wm")
    model = load("model.wm")

    assert "colours, as red, green and blue: paint" in model.preparation.notes_
    names = ["size", "paint: red", "paint: green", "paint: blue"]
    assert model.preparation.table.feature_names == names
    assert model.predict(later).tolist() == later["y"].tolist()
    assert np.array_equal(model.decision_function(later), trained.decision_function(later))

    with pytest.raises(ValueError, match=r"LIBSVM's format cannot express .* paint"):
        export(model, "model.libsvm")
    with pytest.raises(ValueError, match=r"ONNX export cannot hold colours \(paint\)"):
        to_onnx(model)


if __name__ == "__main__":
    main()
