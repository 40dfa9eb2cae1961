"""Time `read` against scikit-learn's and pandas' readers, on files that are written here.

python benchmarks/reading.py [--scale 1.0]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

from widemargin import read

RNG = np.random.default_rng(0)


def write_libsvm(path: Path, rows: int) -> None:
    with path.open("w") as file:
        for _ in range(rows):
            indices = np.cumsum(RNG.integers(1, 1000, 50)).tolist()
            pairs = zip(indices, RNG.normal(size=50).tolist(), strict=True)
            print(RNG.integers(2), *(f"{index}:{value:.6g}" for index, value in pairs), file=file)


def write_table(path: Path, rows: int, columns: int, classes: bool = True) -> None:
    target = RNG.integers(2, size=rows) if classes else RNG.normal(size=rows)
    values = np.column_stack([RNG.normal(size=(rows, columns)), target])
    header = ",".join([*(f"x{j}" for j in range(columns)), "label"])
    np.savetxt(path, values, "%.6g", ",", header=header, comments="")


def seconds(reader: Callable[[Path], object], path: Path) -> float:
    """The best of three, in seconds of processor time."""
    times = []
    for _ in range(3):
        start = time.process_time()
        reader(path)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of rows")
    scale = parser.parse_args().scale
    cases = [
        ("LIBSVM, 50 values a row", write_libsvm, 135_000, load_svmlight_file),
        ("CSV, 5 columns", partial(write_table, columns=5), 1_000_000, pd.read_csv),
        (
            "The same, regression",
            partial(write_table, columns=5, classes=False),
            10**6,
            pd.read_csv,
        ),
        ("CSV, 20 columns", partial(write_table, columns=20), 500_000, pd.read_csv),
        ("CSV, 200 columns", partial(write_table, columns=200), 50_000, pd.read_csv),
        ("CSV, 50,000 columns", partial(write_table, columns=50_000), 200, pd.read_csv),
    ]
    print("| File | Rows | MB | `read`, s | Peer | Peer, s |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        for name, write, full_size, peer in cases:
            rows = max(4, round(full_size * scale))
            write(path, rows)
            print(
                f"| {name} | {rows:,} | {path.stat().st_size / 1e6:.0f} "
                f"| {seconds(read, path):.2f} | `{peer.__name__}` | {seconds(peer, path):.2f} |"
            )


if __name__ == "__main__":
    main()
