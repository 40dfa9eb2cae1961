"""How the default model's time and memory grow with the rows, on Friedman's first function.

python benchmarks/growth.py [ROWS ...] [--rough] [--classes N] [--time-limit SECONDS]

There are 20 columns, of which 5 matter. With `--classes`, the quantity is cut into so many bands.
The peak of memory is the whole process's, so give the sizes in rising order.
"""

import argparse
import resource
import sys
import time

import numpy as np
from sklearn.datasets import make_friedman1

import widemargin

TESTED = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", type=int, default=[400, 4000, 40_000])
    parser.add_argument("--rough", action="store_true", help="add ripples that need many vectors")
    parser.add_argument("--classes", type=int)
    parser.add_argument("--time-limit", type=float)
    arguments = parser.parse_args()
    widemargin.train("sample:iris")  # so that no import is timed
    for rows in arguments.rows:
        X, y = make_friedman1(rows + TESTED, 20, noise=1, random_state=0)
        if arguments.rough:
            y += 3 * np.sin(12 * X[:, :4]).prod(axis=1) + 3 * np.sin(9 * X[:, :4].sum(axis=1))
        if arguments.classes:
            y = np.digitize(y, np.quantile(y, np.linspace(0, 1, arguments.classes + 1)[1:-1]))
        start = time.perf_counter()
        model = widemargin.train(X[:rows], y[:rows], time_limit=arguments.time_limit)
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        gigabytes = peak / 2 ** (30 if sys.platform == "darwin" else 20)
        print(
            f"{rows:,} rows: {seconds:.1f} s, {gigabytes:.2f} GB, "
            f"score {model.score(X[rows:], y[rows:]):.4f}, {len(model.svm.support_):,} vectors",
            flush=True,
        )


if __name__ == "__main__":
    main()
