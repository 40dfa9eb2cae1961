"""Time one record's prediction, in each form that it may have, beside scikit-learn's pipeline.

python benchmarks/record.py [--rows 2000] [--repeats 200]
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from widemargin import train


def people(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Five numbers and three categories. The first row has a gap, as a tenth of the others do."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "income": random.lognormal(10, 1, rows),
            "weight": random.normal(75, 12, rows),
            "visits": random.poisson(3, rows),
            "pressure": random.normal(120, 15, rows),
            "town": random.choice(["Ely", "Rye", "Bath", "Hove", "Wells"], rows),
            "smoker": random.choice(["yes", "no"], rows),
            "plan": random.choice(["basic", "plus", "full"], rows),
        }
    )
    risk = (X["age"] - 50) / 20 + np.sin(X["weight"] / 8) + (X["town"] == "Ely")
    risk += (X["smoker"] == "yes") * (X["pressure"] - 120) / 15 + random.normal(0, 0.5, rows)
    X.loc[::10, "weight"] = np.nan
    return X, np.where(risk > 0.3, "high", "low")


def genes(rows: int, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    values = np.random.default_rng(0).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("gene "), values[:, :5].sum(axis=1) > 0


def milliseconds(call: Callable[[], Any], repeats: int) -> str:
    """The median of single calls."""
    return f"{1000 * np.median(timeit.repeat(call, number=1, repeat=repeats)):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=200)
    given = parser.parse_args()
    tall, timed = people(given.rows), partial(milliseconds, repeats=given.repeats)
    cases = {
        f'`kernel="rbf"`, {given.rows:,} × 8': (tall, {"kernel": "rbf"}),
        "Learnt, 300 × 8": (people(300), {}),
        f"Learnt, {given.rows:,} × 8": (tall, {}),
        "Learnt, 80 × 300": (genes(80, 300), {}),
    }
    print("| Model, ms | Dict | Series | One row of a frame | The estimator alone |")
    print("|---|--:|--:|--:|--:|")
    for name, ((X, y), options) in cases.items():
        model = train(X, y, **options)
        times = [timed(partial(model.predict, r)) for r in (X.iloc[0].to_dict(), X.iloc[0], X[:1])]
        times.append(timed(partial(model.estimator.predict, model.prepare(X[:1]).X)))
        print(f"| {name} | {' | '.join(times)} |", flush=True)

    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=OneHotEncoder()
    )
    pipeline = make_pipeline(columns, SVC()).fit(*tall)
    theirs = timed(partial(pipeline.predict, tall[0][:1]))
    print(f"| scikit-learn's pipeline, {given.rows:,} × 8 | | | {theirs} | |")


if __name__ == "__main__":
    main()
