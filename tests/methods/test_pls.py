import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV

from widemargin.engine.folds import Folds
from widemargin.methods.rivals.pls import PLS


@pytest.fixture
def spectra():
    """Six overlapping bands, of which the weakest is the one that matters."""
    rng = np.random.default_rng(0)
    amounts = rng.normal(size=(60, 6))
    bands = np.exp(-((np.arange(12) - 2 * np.arange(6)[:, None]) ** 2) / 8)
    X = amounts * [9, 9, 1, 9, 9, 9] @ bands + rng.normal(size=(60, 12)) / 20
    return X, amounts[:, 2] + rng.normal(size=60) / 3, list(Folds(5).split(X, X))


def test_regression_is_scikit_learns_with_the_components_that_a_search_chooses(spectra):
    X, y, splits = spectra
    grid, scoring = {"n_components": range(1, 13)}, "neg_mean_squared_error"
    search = GridSearchCV(PLSRegression(scale=False), grid, scoring=scoring, cv=splits).fit(X, y)
    model = PLS(None, splits).fit(X, y)
    assert model.best_params_ == search.best_params_
    assert model.predict(X) == pytest.approx(search.predict(X))


def test_classes_get_a_discriminant_analysis_of_the_components(spectra):
    X, y, splits = spectra
    classes = np.digitize(y, [-0.4, 0.4])
    model = PLS(3, splits).fit(X, classes)
    count = model.best_params_["n_components"]
    assert count >= 4
    scores = PLSRegression(count, scale=False).fit(X, np.eye(3)[classes]).x_scores_
    expected = LinearDiscriminantAnalysis().fit(scores, classes).predict_proba(scores)
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-6)
