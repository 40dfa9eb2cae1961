"""A GPU against the same machine's processor, on a million rows and on Fashion-MNIST's shape.

    python benchmarks/gpu.py [million] [images] [--device cuda] [--part N]

It needs the `gpu` extra. The device's times include copying X there, and the answers back.
"""

import argparse
from typing import Any

import numpy as np
import torch
from contenders import CACHE_MB, seconds
from speed_cases import Data, clusters

from widemargin import SVC, certify
from widemargin.threads import thread_count


def images(rows: int) -> Data:
    """Ten classes in 784 columns, most of whose variance is in a few directions."""
    rng = np.random.default_rng(0)
    hidden, y = clusters(rows, 30, 25, 10)
    return hidden @ rng.normal(size=(30, 784)) / 30**0.5 + rng.normal(size=(rows, 784)) / 3, y


SETS = {
    "million": (1_000_000, lambda rows: clusters(rows, 20, 10), {}),
    "images": (60_000, images, {"C": 10, "cache_size": CACHE_MB}),
}


def measure(name: str, part: int, device: str) -> str:
    rows, load, parameters = SETS[name]
    (X, y), here, there = load(rows // part), SVC(**parameters), SVC(**parameters)

    def sent(rows: np.ndarray) -> Any:
        return torch.asarray(rows, device=device)

    tenth = slice(len(y) // 10)
    there.fit(sent(X[tenth]), y[tenth]).predict(sent(X[tenth]))  # loads the device's libraries
    calls = [
        (lambda: here.fit(X, y), lambda: there.fit(sent(X), y)),
        (lambda: here.predict(X), lambda: there.predict(sent(X)).tolist()),
    ]
    cells = [name, f"{len(y):,} × {X.shape[1]}"]
    for pair in calls:
        slow, fast = (seconds(call, most=3, budget=15) for call in pair)
        cells += [f"{slow:.2f}", f"{fast:.2f}", f"{slow / fast:.1f}"]
    cells += [f"{len(there.support_):,}", f"{certify(there, X, y).kkt_violation:.5f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--part", type=int, default=1, help="use one row in N")
    args = parser.parse_args()
    if not set(args.sets) <= set(SETS):
        parser.error(f"the sets are {', '.join(SETS)}")
    print(f"Seconds on {thread_count()} threads and on {args.device}. The processor finds the gap.")
    print("| Data | Shape | Fit | On the device | Ratio | Predict | On the device | Ratio ", end="")
    print("| Support vectors | KKT gap |\n|" + "---|" * 10)
    for name in args.sets or SETS:
        print(measure(name, args.part, args.device), flush=True)


if __name__ == "__main__":
    main()
