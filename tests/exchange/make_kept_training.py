"""Keeps what `train` and the other commands give, as model files and pickles, for later releases.

Run it with a release installed, and name the folder after that release's commit. Beside each is
what that release said of it, which test_kept_training.py asks again.
"""

import json
import pickle
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import widemargin as wm
from widemargin.series.kernel import RECIPES

FIXED = {"C": 1, "gamma": 0.1}
ILL = {"target": "ill", "ignore": ["dose"], "groups": "patient"}
DOSE = {"target": "dose", "ignore": ["ill", "patient"]}
SEVERAL = {"target": "town", "ignore": ["patient", "dose"]}
# Each model's file of data, and its options. A `test` is that file too.
MODELS = {
    "plain": ("visits.csv", ILL | {"test": True, "gamma": 0.1}),
    "several-classes": ("visits.csv", SEVERAL | FIXED | {"probability": True, "test": True}),
    "regression": ("visits.csv", DOSE | {"gamma": 0.1, "epsilon": 0.1, "test": True}),
    "one-class": ("visits.csv", {"task": "one-class", "ignore": ["patient"], "test": True}),
    "auto": ("visits.csv", ILL | {"kernel": "auto"}),
    "auto-regression": ("visits.csv", DOSE | {"kernel": "auto"}),
    "selection": ("visits.csv", ILL | FIXED | {"select": 2}),
    "cut-off": ("visits.csv", ILL | FIXED | {"threshold": "sensitivity=0.8", "positive": "no"}),
    "cut-off-by-probability": ("visits.csv", ILL | FIXED | {"threshold": 0.3}),
    "scorer-of-one-class": ("visits.csv", ILL | FIXED | {"metric": "f1", "positive": "no"}),
    "spectra": ("spectra.csv", FIXED | {"range": "904:940", "preprocess": "savgol:5:2:1,msc"}),
    "series": ("spectra.csv", {"kernel": "series"}),
    "windows": ("log.csv", {"window": 10, "step": 5, "time": "time", "groups": "who"}),
    "transposed": ("genes.csv", {"transpose": True, "kernel": "linear", "C": 1}),
}
EVALUATIONS = {
    "by-groups": ILL | FIXED | {"folds": "loo", "select": 2, "positive": "no"},
    "by-folds": DOSE | FIXED | {"epsilon": 0.1, "folds": 2, "permutations": 2},
    "by-test": SEVERAL | FIXED | {"test": True},
    "of-one-class": {"task": "one-class", "ignore": ["patient"], "folds": 2},
}
COMPARISONS = {
    "of-classes": ILL | {"folds": 2, "rivals": ["knn", "pls"], "kernel": "linear"},
    "of-quantities": DOSE | {"test": True, "rivals": ["ridge"], "kernel": "linear"},
}


def write_data(folder):
    random = np.random.default_rng(0)
    ill, noise = np.arange(24) % 2, random.normal(size=(24, 3)).round(2)
    visits = {
        "patient": [f"P{row // 2}" for row in range(24)],
        "age": 50 + 5 * ill + 3 * noise[:, 0],
        "weight": np.where(np.arange(24) == 5, np.nan, 70 + 9 * noise[:, 1]),
        "town": np.array(["Ely", "Rye", "Wye"])[np.arange(24) % 3],
        "dose": 3 + noise[:, 1] + noise[:, 2] / 4,
        "ill": np.array(["no", "yes"])[ill],
    }
    pd.DataFrame(visits).round(2).to_csv(folder / "visits.csv", index=False)

    peaks = np.exp(-((np.arange(24) - 8 - 6 * ill[:, None]) ** 2) / 20)
    scans = peaks * random.uniform(1, 2, (24, 1)) + random.normal(0, 0.05, (24, 24))
    spectra = pd.DataFrame(scans, columns=[f"{900 + 2 * band} nm" for band in range(24)])
    spectra.round(2).assign(oil=ill).to_csv(folder / "spectra.csv", index=False)

    time = np.arange(160)
    runs = time // 20 % 2 == 1
    log = {"time": time / 10, "who": time // 40, "x": np.sin(time * np.where(runs, 1.5, 0.3))}
    log["gait"] = np.where(runs, "run", "walk")
    pd.DataFrame(log).round(2).to_csv(folder / "log.csv", index=False)

    genes = pd.DataFrame(random.normal(size=(5, 24)) + ill).round(2).astype(object)
    genes = genes.add_prefix("S").add_prefix("g", axis=0)
    genes.loc["class"] = np.array(["normal", "tumour"])[ill]
    genes.to_csv(folder / "genes.csv")


def answers(model, path):
    """All that `predict` says of a file."""
    probability = bool(model.predict_proba)
    interval = None if model.task == "one-class" else 0.6
    result = wm.predict(model, path, probability=probability, interval=interval)
    return described(result)


def described(prediction):
    names = "predictions", "probabilities", "intervals", "sets", "unfamiliar"
    arrays = {name: getattr(prediction, name) for name in names}
    found = {name: array.tolist() for name, array in arrays.items() if array is not None}
    return found | {"score": prediction.scores.score}


def keep(path, subject, **record):
    path.with_suffix(".pickle").write_bytes(pickle.dumps(subject))
    path.with_suffix(".json").write_text(json.dumps(record) + "\n")


def with_test(options, data):
    return options | {"test": data} if "test" in options else options


def make(folder):
    folder.mkdir()
    write_data(folder)
    for name, (data, options) in MODELS.items():
        model = wm.train(folder / data, **with_test(options, folder / data))
        wm.save(model, folder / f"model-{name}.wm")
        said = {"answers": answers(model, folder / data), "json": model.training.to_dict()}
        keep(folder / f"model-{name}", model, data=data, **said)
    visits = folder / "visits.csv"
    for name, options in EVALUATIONS.items():
        result = wm.evaluate(visits, **with_test(options, visits))
        said = {"json": result.to_dict(), "csv": result.to_csv(), "text": str(result)}
        keep(folder / f"evaluation-{name}", result, **said)
    for name, options in COMPARISONS.items():
        result = wm.compare(visits, **with_test(options, visits))
        said = {"json": result.to_dict(), "csv": result.to_csv(), "text": str(result)}
        keep(folder / f"comparison-{name}", result, **said)
    result = wm.predict(folder / "model-plain.wm", visits, interval=0.6, keep="patient")
    keep(folder / "prediction", result, answers=described(result))


if __name__ == "__main__":
    # One bank of each kind of filter keeps the series models small.
    RECIPES[:] = [(replace(r, banks=1) if hasattr(r, "banks") else r, w) for r, w in RECIPES]
    make(Path(__file__).parent / "kept" / f"training-{sys.argv[1]}")
