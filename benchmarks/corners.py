"""Hundreds of small classes, one row's prediction, and NuSVC without a margin.

    python benchmarks/corners.py

It gives CPU time on one thread, against scikit-learn's.
"""

import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import svm
from sklearn.datasets import make_blobs

import widemargin


def cpu(call: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeat))


def blobs(classes: int, rows: int) -> Any:
    return make_blobs(rows, 20, centers=classes, cluster_std=4, random_state=0)


def race(title: str, estimator: str, data: Any, method: str = "", **parameters: Any) -> None:
    X, y = data
    models = [getattr(module, estimator)(**parameters) for module in (widemargin, svm)]
    models[0].set_params(n_jobs=1)
    jobs = {"fit": [cpu(partial(model.fit, X, y)) for model in models]}
    if method:
        for name, rows in (f"{method}, one row", X[:1]), (f"{method}, 500 rows", X[:500]):
            jobs[name] = [cpu(partial(getattr(model, method), rows)) for model in models]
    for job, (ours, theirs) in jobs.items():
        print(f"| {title} | {job} | {ours * 1e3:.2f} | {theirs * 1e3:.2f} | {theirs / ours:.1f} |")


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Data | Job | widemargin, ms | scikit-learn, ms | Ratio |\n|---|---|--:|--:|--:|")
    race("60 classes", "SVC", blobs(60, 600), "predict_proba", probability=True)
    race("200 classes", "NuSVC", blobs(200, 2000), "predict")
    race("840 classes", "SVC", blobs(840, 5000))
    rng = np.random.default_rng(0)
    race("No margin", "NuSVC", (rng.normal(size=(1500, 2)), rng.integers(2, size=1500)), nu=0.3)
    for classes in 30, 300:
        search = partial(widemargin.TunedSVC(n_jobs=1).fit, *blobs(classes, 1500))
        print(f"TunedSVC on 1,500 rows of {classes} classes: {cpu(search, 1):.1f} s")


if __name__ == "__main__":
    main()
