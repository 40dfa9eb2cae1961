"""AutoSVC and AutoSVR: their scalings, stretches and sum of members."""

from functools import reduce
from typing import Any

import numpy as np

from widemargin.auto.members import Member
from widemargin.auto.tall.patchwork import Patchwork
from widemargin.auto.wide.scaling import REACH, Scaling, offsets_of
from widemargin.auto.wide.stretch import Stretch
from widemargin.engine.multiclass import for_all_classes
from widemargin.exchange.onnx import tall
from widemargin.exchange.onnx.classes import Decision
from widemargin.exchange.onnx.functions import function_values
from widemargin.exchange.onnx.graph import Value
from widemargin.exchange.onnx.matrices import count_reached, products


def learnt_values(x: Value, model: Any) -> Value:
    """A column for each function."""
    scaled: dict[int, Any] = {}  # by key, so that equal scalings are in the graph once
    classes, terms = getattr(model, "classes_", None), []
    for member in model.members_:
        if isinstance(member.svm, Patchwork):
            values = _tall_values(x, member, scaled)
        else:
            values = _wide_values(x, member, scaled, classes)
        terms.append(values * member.weight)
    return reduce(lambda total, term: total + term, terms)


def learnt_verdict(values: Value, model: Any) -> Decision:
    weights = model.class_weight_
    columns = values.graph.beside([-values, values]) if len(weights) == 2 else values
    odds = np.log(weights, where=weights > 0, out=np.full(len(weights), np.inf))
    probabilities = (columns * model.sharpness_ - odds).op("Softmax", axis=1)
    return Decision(columns.argmax(), values, probabilities)


def _tall_values(x: Value, member: Member, scaled: dict[int, Any]) -> Value:
    columns, curves, svm = member.tall_parts()
    if columns.key not in scaled:
        scaled[columns.key] = tall.placed(x, columns)
    return tall.patchwork_values(tall.points_of(scaled[columns.key], curves), svm)


def _wide_values(x: Value, member: Any, scaled: dict[int, Any], classes: Any) -> Value:
    scaling, svm = member.scaling, member.svm
    if scaling.key not in scaled:
        scaled[scaling.key] = _scaled(x, scaling)
    values = function_values(_stretched(scaled[scaling.key], member.stretch), svm)
    if classes is not None and len(svm.classes_) < len(classes):
        return _for_all_classes(values, svm, classes)
    return values


def _scaled(x: Value, scaling: Scaling) -> Value:
    z = (x.take(scaling.columns) - scaling.centre) / scaling.spread
    z = _softened(z, scaling) if len(scaling.knots) else z
    return z - scaling.curve(0.0, np.arange(len(scaling.columns))) if scaling.sparse else z


def _softened(z: Value, scaling: Scaling) -> Value:
    """`np.interp` of asinh z. A value's segment is the count of its column's knots below it."""
    knots, levels = scaling.knots, scaling.levels
    offsets = offsets_of(np.arange(len(scaling.columns)))
    size = (abs(z) + (z * z + 1.0).op("Sqrt")).op("Log").op("Min", REACH - 1)
    z = z.op("Sign") * size + offsets
    first = np.searchsorted(knots, offsets - REACH)
    later = first + np.arange(1, np.diff(first, append=len(knots)).max())[:, None]
    segment = count_reached(z, knots.take(later, mode="clip")) + first
    knot, level, slope = map(segment.look_up, (knots, levels, np.diff(levels) / np.diff(knots)))
    return slope * (z - knot) + level


def _stretched(z: Value, stretch: Stretch) -> Value:
    z = z * stretch.weights
    if not len(stretch.axes):
        return z
    axes = z.graph.value(stretch.axes)
    return z + (z.op("Gemm", axes, transB=True) * (stretch.gains - 1)) @ axes


def _for_all_classes(values: Value, svm: Any, classes: np.ndarray) -> Value:
    """That function is affine, so its results at zero and at the unit vectors tell all of it."""
    functions, present = len(svm.intercept_), np.searchsorted(classes, svm.classes_)
    images = for_all_classes(np.eye(functions + 1, functions, -1), present, len(classes))
    return products(values, (images[1:] - images[0]).T) + images[0]
