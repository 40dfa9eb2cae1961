"""Time TunedSVC against GridSearchCV(sklearn.svm.SVC(), n_jobs=-1), on the same grid and folds.

python benchmarks/tuning.py DATA_FOLDER [--only NAME ...] [--repeats 1] [--jobs -1]

Both times include the final fit. Exits with 1 if the cells' scores disagree.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from speed_cases import table

from widemargin import TunedSVC, read

FILES = {
    "Epilepsy": "paper/Epilepsy/EpilepsyDimension1_TRAIN.arff",
    "arcene": "bench/arcene.csv.gz",
    "svmguide1": "bench/svmguide1.gz",
    "ozone": "tables/ozone.csv.gz",
    "spambase": "tables/spambase.csv.gz",
    "churn": "tables/churn.csv.gz",
}
CS = 4.0 ** np.arange(-1, 5)
GAMMAS = 4.0 ** np.arange(-2, 3)  # over the mean squared distance
# Both solvers stop at tol, so a held-out row that lies on the boundary may fall either way.
MOST_BORDERLINE_ROWS = 3


def standardised(path: Path) -> tuple[np.ndarray, np.ndarray]:
    if path.parent.name == "tables":
        return table(path)
    data = read(path)
    X = data.X.toarray() if sp.issparse(data.X) else data.X
    return np.ascontiguousarray(StandardScaler().fit_transform(X)), data.y


def seconds(search: Any, X: np.ndarray, y: np.ndarray) -> float:
    start = time.perf_counter()
    search.fit(X, y)
    return time.perf_counter() - start


def hits(search: Any, folds: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The held-out rows that each cell gets right in each fold."""
    cells = search.cv_results_
    return np.rint([cells[f"split{k}_test_score"] * len(f[1]) for k, f in enumerate(folds)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds paper/, bench/ and tables/")
    parser.add_argument("--only", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--repeats", type=int, default=1, help="of the five folds")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    # Starting its worker processes is not counted against GridSearchCV.
    GridSearchCV(SVC(), {"C": CS}, n_jobs=options.jobs).fit(np.eye(10), np.arange(10) % 2)

    print("| Data | Shape | GridSearchCV, s | TunedSVC, s | Ratio | Equal scores | Worst, rows |")
    print("|---|---|---|---|---|---|---|")
    ratios, agreed = [], True
    for name in options.only:
        X, y = standardised(options.data / FILES[name])
        gammas = GAMMAS / (2 * X.var(axis=0).sum())
        splitter = RepeatedStratifiedKFold(n_repeats=options.repeats, random_state=0)
        folds = list(splitter.split(X, y))
        ours = TunedSVC(Cs=CS, gammas=gammas, cv=folds, n_jobs=options.jobs)
        theirs = GridSearchCV(SVC(), {"C": CS, "gamma": gammas}, cv=folds, n_jobs=options.jobs)
        our_time = float(np.median([seconds(ours, X, y) for _ in range(3)]))
        their_time = seconds(theirs, X, y)
        apart = np.abs(hits(ours, folds) - hits(theirs, folds))
        agreed &= bool(apart.max() <= MOST_BORDERLINE_ROWS)
        ratios.append(their_time / our_time)
        print(
            f"| {name} | {X.shape[0]:,} × {X.shape[1]:,} | {their_time:.2f} | {our_time:.3f} "
            f"| {ratios[-1]:.0f} | {(apart == 0).sum()} of {apart.size} | {apart.max():.0f} |",
            flush=True,
        )
    print(f"\nGeometric mean of the ratios: {np.exp(np.log(ratios).mean()):.1f}")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
