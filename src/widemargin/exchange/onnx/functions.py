"""An SVM's functions, Σ coefᵢ K(vᵢ, x) + intercept."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import OneVsOne
from widemargin.engine.sparse import dense
from widemargin.exchange.onnx.graph import Value, inexpressible
from widemargin.exchange.onnx.matrices import compact, distances, products, square

# |x|² + |v|² − 2 x·v is much faster than differences, and errs by a rounding of those norms. An RBF
# kernel uses it while gamma times them is below this, which leaves its values twelve digits.
MOST_CANCELLED = 1e3


def function_values(x: Value, svm: Any) -> Value:
    """A column for each function."""
    if not svm.dual_coef_.shape[1]:
        sums = x.take([0]) * np.zeros(len(svm.intercept_))
    elif svm.kernel == "linear":
        sums = products(x, svm.coef_)
    else:
        kernel = Kernel(svm.kernel, float(svm.gamma_), float(svm.coef0), svm.degree)
        values = _kernel_values(x, compact(svm.support_vectors_), kernel)
        scheme, coef = svm._scheme(), svm.dual_coef_
        if isinstance(scheme, OneVsOne):
            sums = _by_pair(values, coef, svm.n_support_, scheme)
        else:
            sums = products(values, coef)
    return (sums + svm.intercept_).finite("X is too large for this kernel")


def _kernel_values(x: Value, vectors: Any, kernel: Kernel) -> Value:
    match kernel.name:
        case "poly":
            line = products(x, vectors) * kernel.gamma + kernel.coef0
            return line.op("Pow", float(kernel.degree))
        case "sigmoid":
            return (products(x, vectors) * kernel.gamma + kernel.coef0).op("Tanh")
        case "rbf":
            return _rbf_exponents(x, vectors, kernel.gamma).op("Exp")
        case "laplacian":
            return (distances(x, vectors, abs) * -kernel.gamma).op("Exp")
        case "exponential":
            return (distances(x, vectors, square).op("Sqrt") * -kernel.gamma).op("Exp")
    raise inexpressible(f"the {kernel.name} kernel")


def _rbf_exponents(x: Value, vectors: Any, gamma: float) -> Value:
    centre = None if sp.issparse(vectors) else vectors.mean(axis=0)
    moved = vectors if centre is None else vectors - centre
    norms = gamma * (moved * moved).sum(axis=1)
    if not norms.max() <= MOST_CANCELLED:
        return distances(x, vectors, square) * -gamma
    x = x if centre is None else x - centre
    return products(x, moved * (2 * gamma)) - norms - square(x).sum() * gamma


def _by_pair(values: Value, coef: Any, n_support: np.ndarray, scheme: OneVsOne) -> Value:
    """Each class's vectors give a part of its function with each other class, as in LIBSVM."""
    graph, others = values.graph, scheme.classes - 1
    graph.holds(scheme.classes * others)
    coef, ends = dense(coef), np.cumsum(n_support, dtype=np.int64)
    parts = graph.beside(
        [
            values.op("Slice", [start], [end], [1]) @ coef[:, start:end].T
            if end > start
            else values.take([0]) * np.zeros(others)
            for start, end in zip(ends - n_support, ends, strict=True)
        ]
    )
    first, second = scheme.members.T
    return parts.take(first * others + second - 1) + parts.take(second * others + first)
