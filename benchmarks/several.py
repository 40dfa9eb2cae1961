"""What several targets cost beside one, with default options, on one thread.

    python benchmarks/several.py [KIND ...] [--rows N ...] [--targets K]

Each fit runs in a process of its own. The time is the processor's, for all of `train`. The error is
that of the first target on 1,000 new rows: 1 - R² for a quantity, and the share wrong for a label.
"""

import argparse
import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import sparse
from threadpoolctl import threadpool_limits

import widemargin

NEW_ROWS = 1000

Rows = tuple[Any, np.ndarray]


def table(rng: Generator, rows: int, count: int) -> Rows:
    """Each quantity follows three columns of its own choosing."""
    X = rng.normal(size=(rows, 12))
    each = [X[:, rng.permutation(12)[:3]].T for _ in range(count)]
    y = np.column_stack([np.sin(a) + b * np.tanh(c) for a, b, c in each])
    return X, y + 0.2 * rng.normal(size=y.shape)


def labels(rng: Generator, rows: int, count: int) -> Rows:
    X, y = table(rng, rows, count)
    return X, (y > np.quantile(y, 1 - _shares(count), axis=0).diagonal()).astype(int)


def spectra(rng: Generator, rows: int, count: int) -> Rows:
    """Mixtures of overlapping bands, with scatter and a sloping baseline."""
    axis, amounts = np.linspace(0, 1, 200), rng.uniform(size=(rows, count + 2))
    bands = np.exp(-(((axis - np.linspace(0.15, 0.85, count + 2)[:, None]) / 0.13) ** 2))
    X = amounts @ bands * rng.uniform(0.8, 1.2, (rows, 1)) + 0.002 * rng.normal(size=(rows, 200))
    X += rng.normal(size=(rows, 2)) @ [0.5 + 0 * axis, 0.3 * axis]
    y = (amounts / amounts.sum(axis=1, keepdims=True))[:, :count]
    return X, y + 0.005 * rng.normal(size=y.shape)


def series(rng: Generator, rows: int, count: int) -> Rows:
    X, y = spectra(rng, rows, count)
    return X[:, None], y


def _words(rng: Generator, rows: int, count: int) -> Rows:
    """Each row's 30 words, and its tags. Each tag has some words of its own."""
    y = (rng.random((rows, count)) < _shares(count)).astype(int)
    words = 10 * count + rng.zipf(1.3, (rows, 30)) % 5000
    for row, tag in np.argwhere(y).repeat(3, axis=0):
        words[row, rng.integers(30)] = 10 * tag + rng.integers(10)
    return words, y


def counts(rng: Generator, rows: int, count: int) -> Rows:
    words, y = _words(rng, rows, count)
    places = np.arange(rows).repeat(30), words.ravel()
    return sparse.csr_matrix((np.ones(words.size), places)), y


def texts(rng: Generator, rows: int, count: int) -> Rows:
    words, y = _words(rng, rows, count)
    letters = rng.choice([*"abcdefghilmnoprstu"], (words.max() + 1, 5))
    spelled = np.array(["".join(word) for word in letters])
    return pd.DataFrame({"text": [" ".join(row) for row in spelled[words]]}), y


def _shares(count: int) -> np.ndarray:
    return 0.4 / np.arange(1, count + 1) ** 0.8


KINDS = {make.__name__: make for make in (table, labels, spectra, series, counts, texts)}


def measure(kind: str, rows: int, count: int, alone: bool) -> tuple[float, float, float]:
    X, y = KINDS[kind](np.random.default_rng(0), rows + NEW_ROWS, count)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        widemargin.train(*table(np.random.default_rng(0), 20, 2))  # which imports all that it takes
        start = time.process_time()
        model = widemargin.train(X[:rows], y[:rows, 0] if alone else y[:rows], jobs=1)
        seconds = time.process_time() - start
        said, truth = model.predict(X[rows:]).reshape(NEW_ROWS, -1)[:, 0], y[rows:, 0]
    error = np.mean((said - truth) ** 2) / (truth.var() if truth.dtype.kind == "f" else 1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("kinds", nargs="*", metavar="KIND", default=list(KINDS))
    parser.add_argument("--rows", nargs="+", type=int, default=[300, 3000])
    parser.add_argument("--targets", type=int, default=4)
    args = parser.parse_args()
    print("kind      rows  one: s, MB, error      all: s, MB, error      ratio")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for kind in args.kinds:
            for rows in args.rows:
                jobs = [(kind, rows, args.targets, alone) for alone in (True, False)]
                one, all_ = (pool.submit(measure, *job).result() for job in jobs)
                cells = "".join(f"{s:8.1f}{mb:7.0f}{error:8.4f}" for s, mb, error in (one, all_))
                print(f"{kind:8}{rows:6}{cells}{all_[0] / one[0]:8.2f}", flush=True)


if __name__ == "__main__":
    main()
