"""ONNX Runtime on an exported graph, against the model's own `predict`, on the same threads.

    python benchmarks/onnx_speed.py [CASE ...] [--threads 1] [--rows 4000]

It needs the `onnx` extra. A graph gives all its outputs in one run.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import onnxruntime
from contenders import seconds
from speed_cases import Data, answers, clusters, surface
from threadpoolctl import threadpool_limits

from widemargin import SVC, SVR, AutoSVC, AutoSVR, to_onnx


def categories(rows: int) -> Data:
    X, y = answers(rows, 12)
    return 1.0 * (X > 0), y


# The model, the rows that it learns from, and a maker of so many rows.
CASES: dict[str, tuple[Any, int, Callable[[int], Data]]] = {
    "8-features": (SVC(), 10_000, lambda rows: clusters(rows, 8, 5)),
    "300-features": (SVC(), 3000, lambda rows: clusters(rows, 300, 10)),
    "26-classes": (SVC(), 4000, lambda rows: clusters(rows, 20, 10, 26)),
    "probabilities": (SVC(probability=True), 3000, lambda rows: clusters(rows, 30, 15, 10)),
    "regression": (SVR(), 4000, surface),
    "laplacian": (SVC(kernel="laplacian"), 3000, lambda rows: clusters(rows, 20, 10)),
    "learnt-tall": (AutoSVC(), 1500, lambda rows: clusters(rows, 20, 10)),
    "learnt-patches": (AutoSVC(), 5000, lambda rows: clusters(rows, 8, 5)),
    "learnt-categories": (AutoSVC(), 1000, categories),
    "learnt-regression": (AutoSVR(), 1000, surface),
    "learnt-wide": (AutoSVC(), 120, lambda rows: clusters(rows, 500, 10)),
}
PRECISIONS = "float64", "float32"


def measure(name: str, rows: int, threads: int) -> tuple[list[float], list[str]]:
    """The graphs' times over ours for a batch, and the row of the table."""
    model, known, load = CASES[name]
    X, y = load(known + rows)
    model.fit(X[:known], y[:known])
    new = np.ascontiguousarray(X[known:])
    predict = model.predict_proba if getattr(model, "probability", False) else model.predict

    def times(call: Callable[[np.ndarray], Any]) -> list[float]:
        call(new[:1])
        batch = seconds(partial(call, new), most=9, budget=0.3)
        return [batch, seconds(partial(call, new[:1]), most=99, budget=0.05)]

    def of_graph(precision: str) -> tuple[list[float], list[float]]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        graph = to_onnx(model, precision).SerializeToString()
        session = onnxruntime.InferenceSession(graph, options)
        errors = session.get_modelmeta().custom_metadata_map.get("float32_errors", "[]")
        return times(lambda X: session.run(None, {"X": X})), json.loads(errors)

    with threadpool_limits(threads):
        ours = times(predict)
    (double, _), (single, errors) = map(of_graph, PRECISIONS)
    ratios = [double[0] / ours[0], single[0] / ours[0]]
    cells = [name, f"{1e3 * ours[0]:.1f}", *(f"{ratio:.1f}" for ratio in ratios)]
    cells += [f"{1e3 * each[1]:.2f}" for each in (ours, double, single)]
    return ratios, [*cells, f"{len(errors)} of {len(getattr(model, 'members_', [model]))}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rows", type=int, default=4000)
    args = parser.parse_args()
    if not set(args.cases) <= set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    print(f"onnxruntime {onnxruntime.__version__}, threads: {args.threads}, rows: {args.rows:,}")
    print("| Case | Batch, ours (ms) | float64 over ours | float32 over ours ", end="")
    print("| One row, ours (ms) | float64 | float32 | Sums in float32 |\n|" + "---|" * 8)
    found = []
    for name in args.cases or CASES:
        ratios, cells = measure(name, args.rows, args.threads)
        found.append(ratios)
        print(f"| {' | '.join(cells)} |", flush=True)
    for precision, each in zip(PRECISIONS, zip(*found, strict=True), strict=True):
        print(f"{precision}: {median(each):.1f} times ours at the median, {max(each):.1f} at worst")


if __name__ == "__main__":
    main()
