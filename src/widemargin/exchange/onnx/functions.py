"""An SVM's functions, Σ coefᵢ K(vᵢ, x) + intercept."""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import OneVsOne
from widemargin.engine.sparse import dense
from widemargin.exchange.onnx.graph import Value
from widemargin.exchange.onnx.kernels import (
    MOST_CANCELLED,
    arguments_of,
    kernel_sums,
    kernel_values,
    measure_for,
)
from widemargin.exchange.onnx.matrices import (
    compact,
    filled_in,
    is_quicker_dense,
    products,
    sparse_distances,
    square,
)
from widemargin.exchange.onnx.precision import Precision, quickest


def function_values(x: Value, svm: Any) -> Value:
    """A column for each function."""
    if not svm.dual_coef_.shape[1]:
        sums = x.take([0]) * np.zeros(len(svm.intercept_))
    elif svm.kernel == "linear":
        sums = products(x, svm.coef_)
    else:
        kernel = Kernel(svm.kernel, float(svm.gamma_), float(svm.coef0), svm.degree)
        vectors = compact(svm.support_vectors_)
        if is_quicker_dense(vectors):
            sums = _dense_sums(x, dense(vectors), kernel, svm)
        else:
            sums = _sparse_sums(x, vectors, kernel, svm)
    return (sums + svm.intercept_).finite("X is too large for this kernel")


def _dense_sums(x: Value, vectors: np.ndarray, kernel: Kernel, svm: Any) -> Value:
    scheme, coef = svm._scheme(), dense(svm.dual_coef_)
    by_pair = isinstance(scheme, OneVsOne)
    if not by_pair:  # with their signs mixed, partial sums stay small, and so does their rounding
        order = np.random.default_rng(0).permutation(len(vectors))
        vectors, coef = vectors[order], coef[:, order]
    shape = len(coef), svm.n_support_.tolist() if by_pair else [len(vectors)]

    def sums(x: Value, precision: Precision) -> Value:
        constants = filled_in(x.graph, vectors), x.graph.value(coef)
        parts = kernel_sums(
            x, *constants, shape, measure_for(vectors, kernel, precision), precision
        )
        return _by_pair(parts, scheme) if by_pair else parts

    return quickest(sums, x, vectors, np.abs(coef).max(axis=0))


def _sparse_sums(x: Value, vectors: sp.csr_array, kernel: Kernel, svm: Any) -> Value:
    values, scheme = kernel_values(_sparse_arguments(x, vectors, kernel), kernel), svm._scheme()
    if not isinstance(scheme, OneVsOne):
        return products(values, svm.dual_coef_)
    coef, ends = dense(svm.dual_coef_), np.cumsum(svm.n_support_, dtype=np.int64)
    parts = [
        values.op("Slice", [start], [end], [1]) @ coef[:, start:end].T
        if end > start
        else values.take([0]) * np.zeros(len(coef))
        for start, end in zip(ends - svm.n_support_, ends, strict=True)
    ]
    return _by_pair(x.graph.beside(parts), scheme)


def _sparse_arguments(x: Value, vectors: sp.csr_array, kernel: Kernel) -> Value:
    gamma = kernel.gamma
    if not kernel.uses_distances:
        return products(x, vectors) * gamma + kernel.coef0
    norms = gamma * (vectors * vectors).sum(axis=1)
    if kernel.name == "rbf" and norms.max() <= MOST_CANCELLED:
        return products(x, vectors * (2 * gamma)) - norms - square(x).sum() * gamma
    return arguments_of(partial(sparse_distances, x, vectors), kernel)


def _by_pair(parts: Value, scheme: OneVsOne) -> Value:
    """Each class's vectors give a part of its function with each other class, as in LIBSVM."""
    others, (first, second) = scheme.classes - 1, scheme.members.T
    parts.graph.holds(scheme.classes * others)
    return parts.take(first * others + second - 1) + parts.take(second * others + first)
