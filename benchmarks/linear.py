"""The linear kernel beside LIBLINEAR: time to fit and predict, the KKT gap, and the file's size.

    python benchmarks/linear.py [CASE ...] [--data FOLDER] [--threads 1]

The folder may hold a9a.gz, w8a.gz, r8_train.counts.gz and news20.t.gz, in LIBSVM's format. The peer
is scikit-learn's LinearSVC or LinearSVR, with the same loss and C and its own defaults otherwise.
It penalises the intercept, and a star marks where it stopped at its limit of iterations.
"""

import argparse
import io
import pickle
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from contenders import seconds
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC, LinearSVR
from speed_cases import Case, Data, clusters, documents, surface

import widemargin

HINGE, SQUARED = {"loss": "hinge"}, {"loss": "squared_hinge"}
PUBLIC = {"a9a": "a9a.gz", "w8a": "w8a.gz", "r8": "r8_train.counts.gz", "news20": "news20.t.gz"}
COLUMNS = "Fit, s", "LIBLINEAR", "KKT gap", "File, kB", "Its pickle", "A row, µs", "LIBLINEAR"


def text() -> Data:
    """A tenth of the labels are wrong, so that many rows are support vectors."""
    X, y = documents(100_000, 200_000, 2)
    return X, np.where(np.random.default_rng(1).random(len(y)) < 0.1, 1 - y, y)


def public(path: Path) -> Data:
    X, y = load_svmlight_file(str(path))
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # for LIBLINEAR
    return TfidfTransformer().fit_transform(X) if X.shape[1] > 1000 else X, y


def cases(folder: Path | None) -> dict[str, Case]:
    tall = partial(clusters, 200_000, 50, 20)
    found = {
        "text": Case("SVC", HINGE, text),
        "text-squared": Case("SVC", SQUARED, text),
        "tall": Case("SVC", HINGE, tall),
        "tall-squared": Case("SVC", SQUARED, tall),
        "regression": Case("SVR", {"epsilon": 0.1}, partial(surface, 100_000)),
    }
    for name, file in PUBLIC.items():
        if folder and (folder / file).exists():
            found[name] = Case("SVC", HINGE, partial(public, folder / file))
    return found


def measure(case: Case, threads: int) -> list[str]:
    X, y = case.load()
    ours = getattr(widemargin, case.estimator)(kernel="linear", n_jobs=threads, **case.params)
    if case.estimator == "SVC":
        ours.set_params(multi_class="ovr")
    theirs = (LinearSVC if case.estimator == "SVC" else LinearSVR)(random_state=0, **case.params)
    our_fit, their_fit = (seconds(partial(each.fit, X, y), most=3) for each in (ours, theirs))
    widemargin.save(ours, file := io.BytesIO())
    loaded = widemargin.load(io.BytesIO(file.getvalue()))
    rows = [seconds(partial(each.predict, X[:1]), most=201) for each in (loaded, theirs)]
    return [
        f"{X.shape[0]:,} × {X.shape[1]:,}",
        f"{our_fit:.2f}",
        f"{their_fit:.2f}{'*' if theirs.n_iter_ >= theirs.max_iter else ''}",
        f"{widemargin.certify(ours, X, y).kkt_violation:.1e}",
        *(f"{len(saved) / 1000:,.0f}" for saved in (file.getvalue(), pickle.dumps(theirs))),
        *(f"{row * 1e6:.0f}" for row in rows),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="CASE")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    known = cases(args.data)
    if not set(args.names) <= set(known):
        parser.error(f"the cases are {', '.join(known)}")

    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn")
    print(f"| Case | Size | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 2)}")
    for name in args.names or known:
        print(f"| {name} | {' | '.join(measure(known[name], args.threads))} |", flush=True)


if __name__ == "__main__":
    main()
