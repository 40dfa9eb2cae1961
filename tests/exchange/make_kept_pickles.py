"""Pickles a small object of each public kind, for later releases to open.

Run it with a release installed, and name the folder after that release's commit. Each pickle is a
dict: the `subject`, the public `names` that it had, its `data`, and the `answers` that it gave.
"""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold

import widemargin as wm
from widemargin.preparation import Preparation
from widemargin.series.kernel import RECIPES

MODELS = Path(__file__).parent / "kept" / "version-1"
METHODS = "predict", "decision_function", "predict_proba", "score_samples", "transform"

DATA = wm.read(MODELS / "rows.csv")
ROWS, WORDS, CODES = DATA.X, DATA.y, np.arange(12) % 3
GRID = {"Cs": [1, 10], "gammas": [0.1, 1]}
NOISE = np.random.default_rng(0).normal(0, 0.2, (12, 60))
WAVES = (np.sin(np.arange(60) * (0.2 + CODES[:, None] / 3)) + NOISE).astype(np.float32)
WAVES[::4, 20:23] = np.nan
WAVES[1::4, 45:] = np.nan

ESTIMATORS = {
    "svc": (wm.SVC(C=10, class_weight={"low": 2}), ROWS, WORDS),
    "svc-binary": (wm.SVC(kernel="linear", loss="squared_hinge"), ROWS, CODES == 0),
    "svc-ovr": (wm.SVC(kernel="laplacian", multi_class="ovr", probability=True), ROWS, WORDS),
    "svc-probability": (wm.SVC(probability=True, random_state=0), ROWS, WORDS),
    "svc-sparse": (wm.SVC(kernel="exponential"), sparse.csr_matrix(ROWS), CODES),
    "svc-precomputed": (wm.SVC(kernel="precomputed"), ROWS @ ROWS.T, CODES),
    "svc-warm": (wm.SVC(warm_start=True, decision_function_shape="ovo"), ROWS, CODES),
    "nu-svc": (wm.NuSVC(kernel="poly"), ROWS, CODES),
    "svr": (wm.SVR(), ROWS, ROWS[:, 0]),
    "nu-svr": (wm.NuSVR(kernel="sigmoid", gamma=0.01), ROWS, ROWS[:, 0]),
    "one-class": (wm.OneClassSVM(nu=0.3), ROWS, None),
    "tuned-svc": (wm.TunedSVC(**GRID, cv=KFold(2), probability=True), ROWS, WORDS),
    "tuned-svr": (wm.TunedSVR(**GRID, epsilons=[0.1], cv=2), ROWS, ROWS[:, 0]),
    "series-svc": (wm.SeriesSVC(), WAVES, CODES == 0),
    "series-svr": (wm.SeriesSVR(), ROWS, CODES),
    "auto-svc": (wm.AutoSVC(), ROWS, WORDS),
    "auto-svr": (wm.AutoSVR(), ROWS, ROWS[:, 0]),
    "preparation": (Preparation(), ROWS, None),
}


def public_names(subject):
    inherited = dir(BaseEstimator)
    return [n for n in dir(subject) if n[0] != "_" and n not in inherited and hasattr(subject, n)]


def keep(name, subject, data=None):
    """`data` is the rows to predict, or the name of a file beside the kept models."""
    X = wm.read(MODELS / data, like=subject.layout).X if isinstance(data, str) else data
    offered = [m for m in METHODS if hasattr(getattr(subject, "estimator", subject), m)]
    answers = {} if X is None else {method: getattr(subject, method)(X) for method in offered}
    kept = {"subject": subject, "names": public_names(subject), "data": data, "answers": answers}
    (folder / f"{name}.pickle").write_bytes(pickle.dumps(kept))


if __name__ == "__main__":
    folder = MODELS.with_name(f"pickles-{sys.argv[1]}")
    folder.mkdir()
    RECIPES[:] = [(replace(r, banks=1) if hasattr(r, "banks") else r, w) for r, w in RECIPES]
    keep("unfitted", [type(estimator)() for estimator, _, _ in ESTIMATORS.values()])
    for name, (estimator, X, y) in ESTIMATORS.items():
        keep(name, estimator.fit(X, y), X)
    for name, data in {
        "table": "table.csv",
        "sparse": "counts.svm",
        "tf-idf": "counts.svm",
        "flat-series": "waves.ts",
        "series-svc": "waves.ts",
    }.items():
        keep(f"model-{name}", wm.load(MODELS / f"{name}.model"), data)
    keep("scorer-not-saved", wm.load(MODELS / "tuned-svc.model"), ROWS)
    keep("dataset", DATA)
    keep("certificate", wm.certify(ESTIMATORS["svc"][0], ROWS, WORDS))
    keep("comparison", wm.compare(ROWS, WORDS, kernel="rbf", folds=2, rivals=["knn", "logistic"]))
