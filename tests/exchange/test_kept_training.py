"""What the commands of earlier releases gave must open whole, and say the same."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from exchange.make_kept_training import answers, described
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from widemargin import explain, load, plot, save

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

KEPT = Path(__file__).parent / "kept"


def each(*patterns):
    paths = sorted(path for name in patterns for path in KEPT.glob(f"training-*/{name}.json"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def opened(path):
    """The kept pickle, that pickled again by this release, and what its own release said."""
    subject = pickle.loads(path.with_suffix(".pickle").read_bytes())
    return subject, pickle.loads(pickle.dumps(subject)), json.loads(path.read_text())


def assert_same_answers(now, then):
    assert now.keys() == then.keys()
    for name, expected in then.items():
        if np.asarray(expected).dtype.kind == "f":
            assert_allclose(now[name], expected, atol=1e-3, err_msg=name)
        else:
            assert now[name] == expected, name


def assert_has_the_same_values(now, then):
    """A later release may add keys."""
    assert json.dumps({key: now[key] for key in then}) == json.dumps(then)


@each("model-*")
def test_a_model_predicts_as_it_did_however_it_was_kept(path, tmp_path):
    first, second, said = opened(path)
    save(first, tmp_path / "model")
    for model in first, second, load(path.with_suffix(".wm")), load(tmp_path / "model"):
        assert_same_answers(answers(model, path.with_name(said["data"])), said["answers"])


@each("model-*")
def test_a_pickled_model_has_its_scores_and_notes(path):
    *models, said = opened(path)
    for model in models:
        assert_has_the_same_values(model.training.to_dict(), said["json"])
        assert model.training.test_score == said["json"]["test_score"]
        assert said["json"]["estimator"] in str(model.training)


@each("model-auto", "model-selection", "model-spectra", "model-windows")
def test_a_kept_model_can_be_explained(path):
    model, _, said = opened(path)
    for kept in model, path.with_suffix(".wm"):
        assert np.isfinite(explain(kept, path.with_name(said["data"]))["importance"]).all()


@each("evaluation-*", "comparison-*")
def test_an_evaluation_or_a_comparison_says_what_it_did(path):
    *results, said = opened(path)
    for result in results:
        assert_has_the_same_values(result.to_dict(), said["json"])
        assert (result.to_csv(), str(result)) == (said["csv"], said["text"])


@each("evaluation-by-groups")
def test_a_kept_evaluation_can_be_drawn(path):
    result, _, _ = opened(path)
    assert plot.roc(result, Figure().add_subplot()).lines


@each("prediction")
def test_a_prediction_has_its_rows_and_scores(path):
    *results, said = opened(path)
    for result in results:
        assert_same_answers(described(result), said["answers"])
        assert result.kept["patient"][2] == "P1"
