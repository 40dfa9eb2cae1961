"""How often intervals and sets hold the truth, cut-offs their rate, and new rows are flagged.

    python benchmarks/certainty.py TABLE.csv ...

Each table is split at random, several times where it is small. `train` gets its default options.
"""

import argparse
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from widemargin import predict, read, train
from widemargin.io import Dataset

LEVEL = 0.9
MOST_TRAINING_ROWS, ENOUGH_TEST_ROWS, MOST_SPLITS = 1000, 400, 5
FEWEST_OF_A_CLASS = 20  # test rows, for its own coverage to count


def measure(training: Dataset, test: Dataset, jobs: int | None) -> dict[str, float]:
    model = train(training, kernel="rbf", jobs=jobs)
    result, truth = predict(model, test, interval=LEVEL), np.asarray(test.y)
    found = {"flagged": np.mean(result.unfamiliar)}
    if result.intervals is not None:
        low, high = result.intervals.T
        return found | {"intervals": np.mean((low <= truth) & (truth <= high))}
    members = model.spelled(truth)[:, None] == model.spelled(model.classes_)
    found["sets"] = np.mean((members & result.sets).any(axis=1))
    sizes = members.sum(axis=0)
    if sizes.max() >= FEWEST_OF_A_CLASS:
        rarest = np.where(sizes >= FEWEST_OF_A_CLASS, sizes, np.inf).argmin()
        found["rarest class"] = result.sets[members[:, rarest], rarest].mean()
    if len(model.classes_) == 2:
        found["cut-off moved"] = model.favoured_class is not None
    if len(model.classes_) == 2 and members[:, 1].any():
        with suppress(ValueError):  # too few positive rows
            positive = model.classes_[1]
            model = train(
                training,
                positive=positive,
                threshold=f"sensitivity={LEVEL}",
                kernel="rbf",
                jobs=jobs,
            )
            found["sensitivity"] = np.mean(model.predict(test.X)[members[:, 1]] == positive)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--jobs", type=int)
    arguments, rows = parser.parse_args(), {}
    warnings.simplefilter("ignore")
    for path in arguments.tables:
        data, random = read(path), np.random.default_rng(0)
        size = min(MOST_TRAINING_ROWS, len(data) * 3 // 4)
        splits = min(MOST_SPLITS, -(-ENOUGH_TEST_ROWS // (len(data) - size)))
        orders = (random.permutation(len(data)) for _ in range(splits))
        runs = [measure(data.take(o[:size]), data.take(o[size:]), arguments.jobs) for o in orders]
        rows[path.name.split(".")[0]] = pd.DataFrame(runs, dtype=float).mean()
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string(na_rep=""), table.describe().round(4).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
