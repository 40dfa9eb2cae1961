"""Which of a model's kernel sums can be taken in float32. Each is tried, in onnxruntime."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from widemargin.exchange.onnx.graph import DOUBLE, FLOAT, Graph, Value

# The greatest error on the probes, as a share of the range of the middle 80% of their values.
MOST_ERROR = 1e-4
PROBES = 64  # vectors of each of three kinds


class Precision(NamedTuple):
    """The types of a tile's distances or products, and of its kernel values and their sums."""

    measure: int
    values: int


EXACT = Precision(DOUBLE, DOUBLE)
# The quickest first. The second is for distances that cancel in float32.
ROUGH = Precision(FLOAT, FLOAT), Precision(DOUBLE, FLOAT)

Sums = Callable[[Value, Precision], Value]


def quickest(sums: Sums, x: Value, vectors: np.ndarray, weights: np.ndarray) -> Value:
    """`sums` of x, in float32 if the graph allows that and the error is small.

    `weights` are the sizes of the vectors' coefficients.
    """
    if x.graph.float32_errors is not None:
        probes = _probes(vectors.astype(float), weights)
        exact = _run(sums, EXACT, probes)
        spread = np.ptp(np.quantile(exact, [0.1, 0.9], axis=0), axis=0).max()
        for precision in ROUGH:
            error = np.abs(_run(sums, precision, probes) - exact).max()
            if error < MOST_ERROR * spread:
                x.graph.float32_errors.append(float(error / spread))
                return sums(x, precision)
    return sums(x, EXACT)


def _probes(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rounding is worst at the vectors that are furthest out, and at the heaviest.

    Those and some others are taken as they are, and moved a little and much towards another.
    """
    random = np.random.default_rng(0)
    far = np.abs(vectors - np.median(vectors, axis=0)).sum(axis=1)
    orders = np.argsort(-far), np.argsort(-weights), random.permutation(len(vectors))
    chosen = vectors[np.concatenate([order[:PROBES] for order in orders])]
    others = vectors[random.integers(len(vectors), size=len(chosen))]
    little, much = 10 ** random.uniform(-6, -1, (len(chosen), 1)), random.random((len(chosen), 1))
    return np.vstack([chosen + share * (others - chosen) for share in (0, little, much)])


def _run(sums: Sums, precision: Precision, probes: np.ndarray) -> np.ndarray:
    import onnxruntime

    graph = Graph()
    x = graph.input("X", DOUBLE, probes.shape[1])
    graph.output("sums", sums(x, precision), DOUBLE, [None])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(
        graph.finished({}).SerializeToString(), options, ["CPUExecutionProvider"]
    )
    return session.run(None, {"X": probes})[0]
