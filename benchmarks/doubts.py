"""Which tables raise a doubt, and what the cautious split does to an RBF machine's score.

python benchmarks/doubts.py FILE ... [--sort target|feature] [--ignore COLUMN ...]

Each file is a CSV table that ends in its target. A numeric target is a quantity if it has over
`--classes` values. The machine is the best of a small grid on each split, on at most 3,000 rows.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from widemargin import SVC, SVR
from widemargin.engine.folds import Folds
from widemargin.engine.samples import Samples
from widemargin.preparation import Preparation
from widemargin.preparation.sources import Sources
from widemargin.validation.doubts import Verdict, settle
from widemargin.validation.doubts.judge import sample_of

MOST_ROWS = 3000


def machine_score(samples: Samples, rows: np.ndarray, verdict: Verdict) -> float:
    is_quantity = samples.classes is None
    folds = Folds(5, stratified=not is_quantity)
    if verdict.times is not None:
        rows, folds = rows[np.argsort(verdict.times[rows], kind="stable")], TimeSeriesSplit(5)
    X, y = samples.X[rows], samples.y[rows]
    y = y / y.std() if is_quantity else y
    splits = list(folds.split(X, y, None if verdict.groups is None else verdict.groups[rows]))
    machine = SVR if is_quantity else SVC
    return max(
        cross_val_score(machine(C=C, gamma=gamma / X.shape[1]), X, y, cv=splits).mean()
        for C, gamma in product([1, 30], [0.1, 1, 8])
    )


def survey(path: Path, arguments: argparse.Namespace) -> bool:
    table = pd.read_csv(path, low_memory=False).drop(columns=arguments.ignore, errors="ignore")
    rng = np.random.default_rng(len(table))
    if arguments.sort:
        place = -1 if arguments.sort == "target" else rng.integers(table.shape[1] - 1)
        table = table.sort_values(table.columns[place], kind="stable")
    table, y = table.iloc[:, :-1].copy(), table.iloc[:, -1].to_numpy()
    classes, codes = np.unique(y, return_inverse=True)
    preparation = Preparation().fit(table)
    samples = Samples(preparation.transform(table), codes, np.ones(len(y)), classes=classes)
    if y.dtype.kind in "fi" and len(classes) > arguments.classes:
        samples = samples._replace(y=y.astype(float), classes=None)

    start = time.process_time()
    verdict = settle(table, samples, Sources.of(preparation, samples.X), (), seed=0)
    seconds = time.process_time() - start
    if verdict.matters:
        rows = sample_of(
            np.arange(len(y)) if verdict.groups is None else verdict.groups, rng, MOST_ROWS
        )
        shuffled = machine_score(samples, rows, Verdict())
        X = Preparation(ignore=verdict.left_out).fit_transform(table)
        cautious = machine_score(samples._replace(X=X), rows, verdict)
        print(
            f"{path.name:42} {seconds:4.2f} s  cheap {verdict.shuffled:.3f} {verdict.cautious:.3f}"
            f"  RBF {shuffled:.3f} {cautious:.3f}  {verdict.what}",
            flush=True,
        )
    return verdict.matters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sort", choices=["target", "feature"])
    parser.add_argument("--ignore", nargs="*", default=[])
    parser.add_argument("--classes", type=int, default=40)
    arguments = parser.parse_args()
    count = sum(survey(path, arguments) for path in arguments.files)
    print(f"A doubt matters in {count} of {len(arguments.files)} tables.")


if __name__ == "__main__":
    main()
