"""A loaded Model in scikit-learn's tools."""

import matplotlib.pyplot
import numpy as np
import pytest
from sklearn import svm
from sklearn.calibration import CalibrationDisplay
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.feature_selection import RFE
from sklearn.inspection import DecisionBoundaryDisplay, PartialDependenceDisplay, partial_dependence
from sklearn.metrics import (
    ConfusionMatrixDisplay,
    PrecisionRecallDisplay,
    PredictionErrorDisplay,
    RocCurveDisplay,
    get_scorer,
    roc_auc_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from widemargin import TunedSVC, load, save, train

FIXED = {"C": 1, "gamma": 0.1, "tol": 1e-6}


@pytest.fixture
def loaded(tmp_path):
    matplotlib.use("Agg")

    def model(*data, **options):
        save(train(*data, **FIXED, **options), tmp_path / "model")
        return load(tmp_path / "model")

    yield model
    matplotlib.pyplot.close("all")


@pytest.mark.parametrize("probability", [False, True])
def test_a_classifier_is_drawn_and_scored(loaded, probability):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = loaded(X := X.iloc[:, :2], y, probability=probability)
    area = roc_auc_score(y, model.decision_function(X))
    assert RocCurveDisplay.from_estimator(model, X, y).roc_auc == pytest.approx(area)
    assert get_scorer("roc_auc")(model, X, y) == pytest.approx(area)
    assert PrecisionRecallDisplay.from_estimator(model, X, y).average_precision > 0.9
    matrix = ConfusionMatrixDisplay.from_estimator(model, X, y).confusion_matrix
    assert matrix.trace() / len(y) == pytest.approx(model.score(X, y))
    assert DecisionBoundaryDisplay.from_estimator(model, X, grid_resolution=9).response.size == 81
    if probability:
        assert np.all(np.diff(CalibrationDisplay.from_estimator(model, X, y).prob_pred) > 0)


def test_a_regression_has_the_partial_dependence_of_a_pipeline(loaded):
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model = loaded(X, y, epsilon=1)
    pipeline = make_pipeline(StandardScaler(), svm.SVR(epsilon=1, **FIXED)).fit(X, y)
    drawn = PartialDependenceDisplay.from_estimator(model, X, ["bmi"], grid_resolution=5)
    expected = partial_dependence(pipeline, X, ["bmi"], grid_resolution=5)["average"]
    assert drawn.pd_results[0]["average"] == pytest.approx(expected, rel=1e-4)
    assert PredictionErrorDisplay.from_estimator(model, X, y).y_pred == pytest.approx(
        model.predict(X)
    )
    with pytest.raises(ValueError, match="use train"):
        model.fit(X, y)


def test_a_linear_search_drives_recursive_feature_elimination():
    X, y = load_breast_cancer(return_X_y=True)
    ours, theirs = TunedSVC(kernel="linear", Cs=[0.1], cv=2), svm.SVC(kernel="linear", C=0.1)
    kept = [
        RFE(e, n_features_to_select=6, step=8).fit(scale(X), y).support_ for e in (ours, theirs)
    ]
    np.testing.assert_array_equal(*kept)
    assert not hasattr(TunedSVC(Cs=[1], gammas=[1], cv=2).fit(X, y), "coef_")
