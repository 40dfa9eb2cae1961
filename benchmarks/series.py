"""Accuracy and time of SeriesSVC, beside published figures and aeon's classifiers.

    python benchmarks/series.py DATA [--peers NAME ...] [--sets FOLDER ...]
    python benchmarks/series.py --scaling CASES ... [--tasks NAME ...]

DATA holds series/published.csv, and series/NAME or paper/NAME with NAME_TRAIN.ts and NAME_TEST.ts
(gzipped or not). The peers run where aeon is installed. Every classifier is warmed up and given
every core, and a time is fit plus predict, averaged over the seeds.

--scaling fits so many synthetic series on one thread, each time in a new process, and gives CPU
seconds and peak memory. It needs Linux or macOS.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widemargin import SeriesSVC, SeriesSVR, TunedSVR, certify, read
from widemargin.io import Dataset
from widemargin.threads import thread_count

SEEDS = (0, 1, 2)
PEERS = {  # the slow ones get one seed
    "MiniRocket": ("convolution_based", SEEDS),
    "MultiRocket": ("convolution_based", SEEDS[:1]),
    "RDST": ("shapelet_based", SEEDS[:1]),
}
TASKS = {  # the estimator, and the deviation of the noise on a sine wave of height 1
    "clean": (SeriesSVC, 0.5),
    "noisy": (SeriesSVC, 2.0),
    "regression": (SeriesSVR, 0.5),
}

Split = tuple[Dataset, Dataset]


def read_split(folder: Path, name: str = "", suffix: str = "ts") -> Split:
    train, test = (
        read(next(folder.glob(f"{name or folder.name}_{part}.{suffix}*")))
        for part in ("TRAIN", "TEST")
    )
    return train, test


def measure(
    make: Callable[..., Any], seeds: tuple[int, ...], splits: dict[str, Split]
) -> pd.DataFrame:
    # aeon compiles for each kind of array on first use, so warm up on the smallest set of each.
    largest_first = sorted(splits.values(), key=lambda split: -split[0].X.size)
    for train, _ in {split[0].X.ndim: split for split in largest_first}.values():
        make(n_jobs=thread_count(), random_state=0).fit(train.X, train.y).predict(train.X)
    runs = []
    for name, (train, test) in splits.items():
        for seed in seeds:
            model = make(n_jobs=thread_count(), random_state=seed)
            start = time.perf_counter()
            predicted = model.fit(train.X, train.y).predict(test.X)
            runs.append(
                (name, seed, 100 * np.mean(predicted == test.y), time.perf_counter() - start)
            )
    return pd.DataFrame(runs, columns=["set", "seed", "accuracy", "seconds"])


def compare(splits: dict[str, Split], peers: list[str], published: pd.DataFrame | None) -> None:
    runs = {"SeriesSVC": measure(SeriesSVC, SEEDS, splits)}
    for peer in peers:
        module, seeds = PEERS[peer]
        make = getattr(import_module(f"aeon.classification.{module}"), f"{peer}Classifier")
        with warnings.catch_warnings(action="ignore"):
            runs[peer] = measure(make, seeds, splits)
    means = pd.concat({name: run.groupby("set").mean() for name, run in runs.items()}, axis=1)

    accuracy = means.xs("accuracy", axis=1, level=1)
    if published is not None:
        accuracy = accuracy.join(100 * published.add_suffix("*"))
    accuracy.loc["Mean"] = accuracy.mean(skipna=False)
    print(f"Test accuracy, % (* published)\n{accuracy.round(2).to_string(na_rep='')}\n")
    print("SeriesSVC by seed:", *runs["SeriesSVC"].groupby("seed").accuracy.mean().round(2), "\n")

    seconds = means.xs("seconds", axis=1, level=1)
    seconds.loc["Total"] = total = seconds.sum()
    seconds.loc["Times SeriesSVC"] = total / total["SeriesSVC"]
    print(f"Seconds on {thread_count()} threads\n{seconds.round(2).to_string()}\n")


def single_channels(data: Path) -> None:
    for name, channel in (("Epilepsy", 1), ("BasicMotions", 6)):
        train, test = read_split(data / "paper" / name, f"{name}Dimension{channel}", "arff")
        scores = [
            SeriesSVC(random_state=seed).fit(train.X, train.y).score(test.X, test.y)
            for seed in SEEDS
        ]
        print(f"{name}, channel {channel}, by seed:", *(f"{score:.2%}" for score in scores))


def tecator(data: Path) -> None:
    train, test = read_split(data / "series" / "Tecator")
    models = {f"SeriesSVR, seed {seed}": SeriesSVR(random_state=seed) for seed in SEEDS}
    models["TunedSVR, standardised"] = make_pipeline(StandardScaler(), TunedSVR())
    for name, model in models.items():
        predicted = model.fit(train.X, train.y).predict(test.X)
        error, r2 = root_mean_squared_error(test.y, predicted), r2_score(test.y, predicted)
        print(f"Tecator, {name}: RMSE {error:.3f}, R² {r2:.4f}")


def fit_waves(task: str, count: int) -> dict[str, Any]:
    """Sine waves of 100 points. The target is the period: one of three, or any between."""
    import resource

    (kind, noise), random = TASKS[task], np.random.default_rng(0)
    y = np.arange(count) % 3 if kind is SeriesSVC else random.uniform(0, 2, count)
    angles = np.arange(100) / (1 + y[:, None]) + random.uniform(0, 2 * np.pi, (count, 1))
    X = np.sin(angles) + noise * random.normal(size=angles.shape)
    start = time.process_time()
    model = kind(n_jobs=1).fit(X, y)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "CPU seconds": round(seconds, 2),
        "peak GB": round(peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024), 2),
        "support vectors": len(model.support_),
        "KKT violation": round(certify(model, X, y).kkt_violation, 5),
    }


def scaling(counts: list[int], tasks: list[str]) -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for task in tasks:
            for count in counts:
                figures = pool.submit(fit_waves, task, count).result()
                print(task, count, *(f"{k} {v}" for k, v in figures.items()), sep=", ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=[*PEERS] if find_spec("aeon") else []
    )
    parser.add_argument(
        "--sets", nargs="+", type=Path, help="folders of other sets, each of one length"
    )
    parser.add_argument("--scaling", nargs="+", type=int, metavar="CASES")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=[*TASKS])
    arguments = parser.parse_args()
    if arguments.scaling:
        scaling(arguments.scaling, arguments.tasks)
        return
    if arguments.sets:
        compare(
            {folder.name: read_split(folder) for folder in arguments.sets}, arguments.peers, None
        )
        return
    if not arguments.data:
        parser.error("give DATA, --sets or --scaling")
    published = pd.read_csv(arguments.data / "series" / "published.csv", index_col=0)
    published = published.dropna(subset="HC2")
    splits = {name: read_split(next(arguments.data.glob(f"*/{name}"))) for name in published.index}
    compare(splits, arguments.peers, published)
    single_channels(arguments.data)
    tecator(arguments.data)


if __name__ == "__main__":
    main()
