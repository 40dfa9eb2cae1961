"""Accuracy and time of SeriesSVC, beside published figures and aeon's classifiers.

    python benchmarks/series.py DATA [--peers NAME ...] [--sets FOLDER ...]

DATA holds series/published.csv, and series/NAME or paper/NAME with NAME_TRAIN.ts and NAME_TEST.ts
(gzipped or not). The peers run where aeon is installed. Every classifier is warmed up and given
every core, and a time is fit plus predict, averaged over the seeds.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widemargin import SeriesSVC, SeriesSVR, TunedSVR, read
from widemargin.io import Dataset
from widemargin.threads import thread_count

SEEDS = (0, 1, 2)
PEERS = {  # the slow ones get one seed
    "MiniRocket": ("convolution_based", SEEDS),
    "MultiRocket": ("convolution_based", SEEDS[:1]),
    "RDST": ("shapelet_based", SEEDS[:1]),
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=[*PEERS] if find_spec("aeon") else []
    )
    parser.add_argument(
        "--sets", nargs="+", type=Path, help="folders of other sets, each of one length"
    )
    arguments = parser.parse_args()
    if arguments.sets:
        compare(
            {folder.name: read_split(folder) for folder in arguments.sets}, arguments.peers, None
        )
        return
    published = pd.read_csv(arguments.data / "series" / "published.csv", index_col=0)
    published = published.dropna(subset="HC2")
    splits = {name: read_split(next(arguments.data.glob(f"*/{name}"))) for name in published.index}
    compare(splits, arguments.peers, published)
    single_channels(arguments.data)
    tecator(arguments.data)


if __name__ == "__main__":
    main()
