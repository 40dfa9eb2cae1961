"""How held-out predictions become a cell's score."""

import numpy as np
import pytest
import sklearn
from sklearn.metrics import accuracy_score, make_scorer, r2_score, roc_auc_score
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from widemargin import SVC, SVR, TunedSVC, TunedSVR
from widemargin.engine.folds import Folds, default_folds

rng = np.random.default_rng(0)
X = rng.normal(size=(48, 3))
NUMBERS = X[:, 0] + 0.3 * rng.normal(size=48)
CLASSES = (NUMBERS > 0).astype(int)
GROUPS = np.arange(48) // 4
CELL = {"Cs": [2], "gammas": [0.3], "tol": 1e-8}


@pytest.mark.parametrize(
    ("scoring", "formula"),
    [(None, r2_score), ("neg_root_mean_squared_error", lambda *arrays: -rmse(*arrays))],
)
def test_the_default_search_pools_each_repeat(scoring, formula):
    search = TunedSVR(epsilons=[0.1], scoring=scoring, **CELL).fit(X, NUMBERS, groups=GROUPS)
    splits = list(default_folds(NUMBERS, GROUPS, 0, False).split(X, NUMBERS, GROUPS))
    repeats = [splits[first : first + 5] for first in range(0, len(splits), 5)]
    model = SVR(C=2, gamma=0.3, tol=1e-8)
    scores = [formula(NUMBERS, cross_val_predict(model, X, NUMBERS, cv=cv)) for cv in repeats]
    assert search.best_score_ == pytest.approx(np.mean(scores), abs=1e-6)


def test_auc_exists_where_each_fold_has_one_row():
    folds = Folds(48)
    search = TunedSVC(cv=folds, scoring="roc_auc", **CELL).fit(X, CLASSES)
    model = SVC(C=2, gamma=0.3, tol=1e-8)
    values = cross_val_predict(model, X, CLASSES, cv=folds, method="decision_function")
    assert search.best_score_ == pytest.approx(roc_auc_score(CLASSES, values))


@pytest.mark.parametrize("cv", [4, LeaveOneGroupOut()])
def test_a_given_cv_is_averaged_as_in_grid_search(cv):
    groups = None if cv == 4 else GROUPS
    search = TunedSVR(cv=cv, epsilons=[0.1], **CELL).fit(X, NUMBERS, groups=groups)
    other = GridSearchCV(SVR(C=2, tol=1e-8), {"gamma": [0.3]}, cv=cv).fit(X, NUMBERS, groups=groups)
    assert search.best_score_ == pytest.approx(other.best_score_, abs=1e-6)


@pytest.mark.parametrize("axis", [{"gammas": [0.5, 2]}, {"kernel": ["rbf", "laplacian"]}])
def test_a_cell_gains_nothing_by_a_split_that_its_scorer_refuses(axis):
    def is_first(model):
        return model.gamma == 0.5 and model.kernel == "rbf"

    def scorer(model, rows, labels):
        is_hard = (rows == X[0]).all(axis=1).any()
        if is_hard and is_first(model):
            raise ValueError("no price")
        return 0.0 if is_hard else 0.9

    search = TunedSVC(**{"Cs": [1], "gammas": [0.5]} | axis, cv=3, scoring=scorer)
    with pytest.warns(UserWarning, match="1 cells lack a score.*no price"):
        search.fit(X, CLASSES)
    assert not is_first(search.best_estimator_)
    assert search.best_score_ == pytest.approx(0.6)


@pytest.mark.filterwarnings("ignore:.*not symmetric")
def test_a_lopsided_kernel_is_scored_as_its_models_are():
    K = rbf_kernel(X) + 0.3 * np.random.default_rng(1).normal(size=(48, 48))
    search = TunedSVC(kernel="precomputed", Cs=[0.3], cv=3).fit(K, CLASSES)
    other = GridSearchCV(SVC(kernel="precomputed"), {"C": [0.3]}, cv=3).fit(K, CLASSES)
    assert search.best_score_ == pytest.approx(other.best_score_)


@pytest.mark.parametrize("wanted", [True, False])
def test_a_scorer_gets_weights_if_it_asks(wanted):
    given = set()

    def metric(truth, predicted, sample_weight=None):
        given.add(sample_weight is not None)
        return accuracy_score(truth, predicted)

    with sklearn.config_context(enable_metadata_routing=True):
        scorer = make_scorer(metric).set_score_request(sample_weight=wanted)
        TunedSVC(cv=2, scoring=scorer, **CELL).fit(X, CLASSES, 1.0 + CLASSES)
    assert given == {wanted}


def test_routed_groups_reach_a_search_and_pass_a_plain_svc_by():
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(TunedSVC(cv=GroupKFold(3), **CELL)).fit(X, CLASSES, groups=GROUPS)
        other = GridSearchCV(SVC(gamma=0.3), {"C": [2]}, cv=GroupKFold(3))
        other.fit(X, CLASSES, groups=GROUPS)
    assert pipeline[-1].best_score_ == pytest.approx(other.best_score_)


@pytest.mark.parametrize("weightless", [np.arange(0), np.arange(6)])
@pytest.mark.parametrize(
    ("search", "y"), [(TunedSVC(**CELL), CLASSES), (TunedSVR(epsilons=[0.1], **CELL), NUMBERS)]
)
def test_a_split_with_nothing_to_learn_from_has_no_score(search, y, weightless):
    rows, weights = np.arange(48), np.arange(48) >= 6
    train, test = rows[:30], rows[30:]
    with pytest.warns(UserWarning, match="1 of the 2 splits have no score"):
        search.set_params(cv=[(train, test), (weightless, rows)]).fit(X, y, weights)
    model = search.best_estimator_.fit(X[train], y[train], weights[train])
    assert search.best_score_ == pytest.approx(model.score(X[test], y[test]))
