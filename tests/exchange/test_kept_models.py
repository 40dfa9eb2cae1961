"""Models that earlier releases saved must go on predicting what they did."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from widemargin import load, read
from widemargin.exchange.container import VERSION

KEPT = Path(__file__).parent / "kept"


@pytest.mark.parametrize(
    "path", sorted(KEPT.glob("*/*.model")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_kept_model_predicts_as_it_did(path):
    model, record = load(path), json.loads(path.with_suffix(".json").read_text())
    X = read(path.with_name(record["data"]), like=getattr(model, "layout", None)).X
    for method, expected in record["outputs"].items():
        result = getattr(model, method)(X)
        if np.asarray(expected).dtype.kind == "f":
            assert_allclose(result, expected, atol=1e-3)
        else:
            assert result.tolist() == expected


def test_every_version_of_the_format_has_kept_models():
    assert all(any(KEPT.glob(f"version-{v}/*.model")) for v in range(1, VERSION + 1))
