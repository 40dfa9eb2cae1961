"""From an SVM's functions to its classes and their probabilities, as `engine` has them."""

from typing import Any, NamedTuple

import numpy as np

from widemargin.engine.multiclass import Binary, OneVsOne
from widemargin.engine.probability import LEAST
from widemargin.exchange.libsvm import density
from widemargin.exchange.onnx.graph import INT64, Value
from widemargin.exchange.onnx.matrices import products
from widemargin.svm.model import libsvm_sign


class Decision(NamedTuple):
    """Each row's place among the classes, and the matrices of its scores and probabilities."""

    codes: Value
    scores: Value
    probabilities: Value | None = None


def _by_sign(values: Value) -> Value:
    return (values.take(0) >= 0.0).cast(INT64)


def one_class_verdict(values: Value, svm: Any) -> Decision:
    """Outliers come first. Only a model of LIBSVM's with its density marks has probabilities."""
    if not hasattr(svm, "prob_density_marks_"):
        return Decision(_by_sign(values), values)
    reached = (values >= svm.prob_density_marks_).cast().sum()
    normal = (reached / float(density.MARKS)).op("Clip", *density.LIMITS)
    return Decision(_by_sign(values), values, values.graph.beside([1.0 - normal, normal]))


def verdict_of(values: Value, svm: Any) -> Decision:
    scheme = svm._scheme()
    probabilities = _probabilities(values, svm) if hasattr(svm, "predict_proba") else None
    if not isinstance(scheme, OneVsOne):
        codes = _by_sign(values) if isinstance(scheme, Binary) else values.argmax()
        return Decision(codes, values, probabilities)
    if svm.break_ties and svm.decision_function_shape == "ovo":
        raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
    signs = scheme.signs.T

    def votes(first_wins: Value) -> Value:
        # Class c is the second of c pairs, whose votes it has unless the first wins them.
        return products(first_wins.cast(), signs) + np.arange(scheme.classes, dtype=float)

    scores = values
    if svm.decision_function_shape != "ovo":
        sums = products(values, signs)
        scores = votes(values >= 0.0) + sums / ((abs(sums) + 1.0) * 3.0)
    return Decision(
        (scores if svm.break_ties else votes(values > 0.0)).argmax(), scores, probabilities
    )


def _probabilities(values: Value, svm: Any) -> Value:
    if not svm.probA_.shape == svm.probB_.shape == svm.intercept_.shape:
        raise ValueError("probability is set, but the model was fitted without it")
    odds = (values * (libsvm_sign(svm) * svm.probA_) + svm.probB_).op("Exp")
    p, scheme = (1.0 / (odds + 1.0)).op("Clip", LEAST, 1 - LEAST), svm._scheme()
    if isinstance(scheme, OneVsOne):
        return _coupled(p, scheme)
    return p.graph.beside([p, 1.0 - p]) if isinstance(scheme, Binary) else p / p.sum()


def _coupled(pairwise: Value, scheme: OneVsOne) -> Value:
    """The core's `couple`, sweep for sweep: each row must stop where it does there.

    The rows are along the last axis here, so that each operator has long runs to work on.
    """
    graph, classes, pairs = pairwise.graph, scheme.classes, len(scheme)
    graph.holds(classes**2)
    places, (first, second) = np.full((classes, classes), 2 * pairs), scheme.members.T
    places[first, second], places[second, first] = np.arange(2 * pairs).reshape(2, -1)
    both = graph.beside([pairwise, 1.0 - pairwise]).op("Pad", [0, 0, 0, 1]).op("Transpose")
    r = both.take(places, axis=0)
    diagonal, identity = (r * r).sum(0, keepdims=False), graph.value(np.eye(classes)[..., None])
    Q = diagonal * identity - r * r.op("Transpose", perm=[1, 0, 2])

    def one_class(t: Value, going: Value, p: Value, Qp: Value, pQp: Value) -> list[Value]:
        Qtt, Qpt = diagonal.take(t, axis=0), Qp.take(t, axis=0)
        change = (pQp - Qpt) / Qtt
        shrink = 1.0 / (change + 1.0)
        return [
            going,
            (p + change * identity.take(t, axis=0)) * shrink,
            (Qp + change * Q.take(t, axis=0)) * shrink,
            (pQp + change * (change * Qtt + Qpt * 2.0)) * (shrink * shrink),
        ]

    def sweep(step: Value, going: Value, p: Value) -> list[Value]:
        Qp = (Q * p).sum(1, keepdims=False)
        pQp = (p * Qp).sum(0)
        open_rows = abs(Qp - pQp).op("ReduceMax", [0]) >= 0.005 / classes
        going = open_rows.cast(INT64).op("ReduceSum", keepdims=False) > 0
        swept, *_ = graph.loop(going.where(classes, 0), one_class, p, Qp, pQp)
        return [going, open_rows.where(swept, p)]

    uniform = graph.op("Expand", 1 / classes, diagonal.op("Shape"))
    return graph.loop(max(100, classes), sweep, uniform)[0].op("Transpose")
