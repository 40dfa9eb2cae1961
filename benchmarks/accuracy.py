"""Score train(kernel="auto") and its rivals on the public tables, with the CPU time of each fit.

python benchmarks/accuracy.py DATA_FOLDER [--only NAME ...] [--rivals rbf linear forest catboost]

Up to 1,200 rows are scored by three folds. Of more, 800 are learnt from and up to 2,000 scored.
Every other table of a group is in the half that guided the design.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, metrics, model_selection
from sklearn.pipeline import make_pipeline

import widemargin
from widemargin.preparation import Preparation

FEWEST_OF_A_CLASS = 5


def rival(name: str, classes: bool) -> Any:
    """With its default settings, on standardised numbers and one indicator for each category."""
    if name == "catboost":
        from catboost import CatBoostClassifier, CatBoostRegressor

        kind = CatBoostClassifier if classes else CatBoostRegressor
        return kind(verbose=0, allow_writing_files=False)
    if name == "forest":
        kind = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
        return kind(200, random_state=0)
    if name == "linear":
        ridge = linear_model.RidgeCV(np.logspace(-2, 4, 7))
        return linear_model.LogisticRegression(max_iter=300) if classes else ridge
    return widemargin.TunedSVC() if classes else widemargin.TunedSVR()


def splits_of(y: np.ndarray, classes: bool) -> list[tuple[np.ndarray, np.ndarray]]:
    if len(y) > 1200:
        learnt, scored = model_selection.train_test_split(
            np.arange(len(y)), train_size=800, stratify=y if classes else None, random_state=0
        )
        return [(learnt, scored[:2000])]
    kind = model_selection.StratifiedKFold if classes else model_selection.KFold
    return [*kind(3, shuffle=True, random_state=0).split(y, y)]


def scores_of(model: Any, X: pd.DataFrame, y: np.ndarray, classes: bool) -> dict[str, float]:
    predicted = np.ravel(model.predict(X))
    if not classes:
        return {"score": 100 * metrics.r2_score(y, predicted)}
    values = getattr(model, "decision_function", None) or model.predict_proba
    columns = values(X).reshape(len(y), -1)
    labels = np.unique(y)[1:] if columns.shape[1] <= 2 else np.unique(y)
    areas = [
        metrics.roc_auc_score(y == k, columns[:, min(k, columns.shape[1] - 1)]) for k in labels
    ]
    return {"score": 100 * np.mean(predicted == y), "auc": 100 * np.mean(areas)}


def measure(name: str, table: pd.DataFrame, classes: bool) -> pd.Series:
    if classes:
        table = table.groupby("target").filter(lambda rows: len(rows) >= FEWEST_OF_A_CLASS)
    X, y = table.drop(columns="target"), table["target"].to_numpy()
    y, found = np.unique(y, return_inverse=True)[1] if classes else y, []
    for learnt, scored in splits_of(y, classes):
        start = time.process_time()
        if name == "auto":
            task = "classification" if classes else "regression"
            model = widemargin.train(X.iloc[learnt], y[learnt], kernel="auto", task=task)
        else:
            model = make_pipeline(Preparation(), rival(name, classes)).fit(
                X.iloc[learnt], y[learnt]
            )
        seconds = time.process_time() - start
        found.append(scores_of(model, X.iloc[scored], y[scored], classes) | {"seconds": seconds})
    return pd.DataFrame(found).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/")
    parser.add_argument("--only", nargs="+", help="tables, or the groups wide, table, regression")
    parser.add_argument("--rivals", nargs="+", choices=["rbf", "linear", "forest", "catboost"])
    options = parser.parse_args()
    index = pd.read_csv(options.data / "tables/index.csv")
    index["half"] = np.where(index.groupby("group").cumcount() % 2, "confirming", "design")
    if options.only:
        index = index[index[["name", "group"]].isin(options.only).any(axis=1)]
    warnings.simplefilter("ignore")
    rows = []
    for entry in index.itertuples():
        table = pd.read_csv(options.data / f"tables/{entry.name}.csv.gz")
        for name in ["auto", *(options.rivals or [])]:
            if (name, entry.group) != ("catboost", "wide"):  # which would take minutes
                found = measure(name, table, entry.group != "regression")
                rows.append({"group": entry.group, "half": entry.half, "method": name, **found})
                print(entry.name, name, *found.round(2), sep="\t", flush=True)
    results = pd.DataFrame(rows)
    both = pd.concat([results, results.assign(half="all")])
    print(both.groupby(["group", "half", "method"]).mean().round(2).to_string())


if __name__ == "__main__":
    main()
