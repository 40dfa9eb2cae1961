"""The default model on whole tables of TabArena, beside the errors that it publishes.

python benchmarks/arena.py FOLDER [--only NAME ...] [--catboost] [--independent]

FOLDER has index.csv (name, task), published.csv (a method's error in each column) and NAME.csv.gz,
whose column `split` says which rows are the test and whose last column is the target. An error is
1 - AUC, log loss or RMSE, over that published for CatBoost's defaults. Everything has one thread.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from threadpoolctl import threadpool_limits

import widemargin

ERRORS: dict[str, Callable[[Any, Any], float]] = {
    "regression": metrics.root_mean_squared_error,
    "binary": lambda y, shares: 1 - metrics.roc_auc_score(y, shares[:, 1]),
    "multiclass": metrics.log_loss,
}


def catboost_model(X: pd.DataFrame, y: np.ndarray, is_quantity: bool) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostRegressor if is_quantity else CatBoostClassifier
    model = kind(thread_count=1, one_hot_max_size=64, allow_writing_files=False, verbose=0)
    return model.fit(X, y, cat_features=texts_of(X))


def texts_of(X: pd.DataFrame) -> list[str]:
    return [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]


def timed(fit: Callable[..., Any], X: pd.DataFrame, y: np.ndarray, test: Any, task: str) -> Any:
    """The error, and the processor's seconds to fit and to predict."""
    clock = [time.process_time()]
    model = fit(X[~test], y[~test], task == "regression")
    clock.append(time.process_time())
    answers = (model.predict if task == "regression" else model.predict_proba)(X[test])
    clock.append(time.process_time())
    return ERRORS[task](y[test], answers), *np.diff(clock)


def measure(path: Path, task: str, arguments: argparse.Namespace) -> dict[str, float]:
    X = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
    y, test = X.pop(X.columns[-1]).to_numpy(), X.pop("split").to_numpy() == "test"

    def ours(X: pd.DataFrame, y: np.ndarray, is_quantity: bool) -> Any:
        kind = "regression" if is_quantity else "classification"
        return widemargin.train(X, y, task=kind, jobs=1, independent=arguments.independent)

    y = y if task == "regression" else np.unique(y, return_inverse=True)[1]
    error, fit, predict = timed(ours, X, y, test, task)
    row = {"error": error, "fit_seconds": fit, "predict_seconds": predict}
    if arguments.catboost:
        filled = X.fillna(dict.fromkeys(texts_of(X), "missing"))
        _, their_fit, their_predict = timed(catboost_model, filled, y, test, task)
        row |= {"fit_ratio": fit / their_fit, "predict_ratio": predict / their_predict}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--catboost", action="store_true", help="time one fit of CatBoost too")
    parser.add_argument("--independent", action="store_true", help="as the option of train")
    arguments = parser.parse_args()
    tasks = pd.read_csv(arguments.folder / "index.csv", index_col="name").task
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        rows = {
            name: measure(arguments.folder / f"{name}.csv.gz", tasks[name], arguments)
            for name in arguments.only or tasks.index
        }
    table = pd.DataFrame(rows).T
    published = pd.read_csv(arguments.folder / "published.csv", index_col="name").loc[table.index]
    table["error"] /= published.catboost
    table = table.join(published.div(published.catboost, axis=0).drop(columns="catboost"))
    summary = {"geometric mean": np.exp(np.log(table).mean()), "median": table.median()}
    summary["worst"] = table.max()
    print(pd.concat([table, pd.DataFrame(summary).T]).round(3).to_string())


if __name__ == "__main__":
    main()
