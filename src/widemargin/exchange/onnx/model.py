"""A whole model: what can be exported, and the graph's inputs and outputs."""

import json
from typing import Any

import numpy as np
import onnx
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from widemargin.auto.estimators import BaseAuto
from widemargin.exchange.files import require_a_whole
from widemargin.exchange.onnx.classes import Decision, one_class_verdict, verdict_of
from widemargin.exchange.onnx.functions import function_values
from widemargin.exchange.onnx.graph import DOUBLE, INT64, STRING, Graph, Value, inexpressible
from widemargin.exchange.onnx.learnt import learnt_values, learnt_verdict
from widemargin.exchange.onnx.preparation import (
    InputColumns,
    check_steps,
    columns_of,
    dates_of,
    prepared,
    without_codes,
)
from widemargin.model import Model
from widemargin.preparation.table import Table
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.svm.base import BaseSVM
from widemargin.svm.model import has_consistent_shapes
from widemargin.targets.cutoff import Cutoff
from widemargin.tuning.base import BaseSearch

# The input is dense, and a row of more features than this would pass 128 MiB.
MOST_FEATURES = 2**24


def converted(fitted: Any, allows_float32: bool) -> onnx.ModelProto:
    model = fitted if isinstance(fitted, Model) else None
    require_a_whole(fitted)
    if model:
        model.target.require_one("ONNX export")
    svm = _exportable(model.estimator if model else fitted)
    if model and model.cutoff and model.cutoff.is_for_outliers:
        svm = model.shifted_svm
    steps = model.preparation.steps_ if model else []
    check_steps(steps)
    graph = Graph(allows_float32)
    inputs, metadata = _inputs(graph, svm, steps)

    def values_of(*given: Value) -> Value:
        named = dict(zip(inputs, given, strict=True))
        numbers = without_codes(named.get("X"), model) if model else named.get("X")
        x = prepared(steps, numbers, named.get("categories"))
        x = x.finite("X holds NaN or infinity")
        return learnt_values(x, svm) if isinstance(svm, BaseAuto) else function_values(x, svm)

    if is_regressor(svm):
        graph.output("value", graph.in_blocks(values_of, [*inputs.values()]).take(0), DOUBLE, [])
        return graph.finished(metadata)

    def answers(*given: Value) -> Value:
        codes, scores, probabilities = _verdict(values_of(*given), svm, model)
        return graph.beside(
            [codes.cast().op("Unsqueeze", [1]), *filter(None, [probabilities]), scores]
        )

    labels = (
        _labels(model.classes_ if model else svm.classes_)
        if is_classifier(svm)
        else np.array([-1, 1])
    )
    _outputs(graph.in_blocks(answers, [*inputs.values()]), svm, labels)
    return graph.finished(metadata | {"classes": json.dumps(labels.tolist())})


def _exportable(estimator: Any) -> Any:
    """The fitted SVM or learnt model that does the estimator's predicting."""
    if isinstance(estimator, SeriesSVC | SeriesSVR):
        raise inexpressible("the series kernel")
    kind = type(estimator)
    if not isinstance(estimator, BaseSVM | BaseSearch | BaseAuto):
        raise ValueError(
            "to_onnx takes one of widemargin's fitted estimators, or a Model from train or load; "
            f"not {kind.__module__}.{kind.__name__}".replace("builtins.", "")
        )
    for name in "predict", "predict_proba", "decision_function":
        owner = next((base for base in kind.__mro__ if name in vars(base)), BaseSVM)
        if not owner.__module__.startswith("widemargin."):
            raise inexpressible(f"{owner.__name__}'s own {name}")
    check_is_fitted(estimator)
    if isinstance(estimator, BaseSearch):
        return _exportable(estimator.best_estimator_)
    if isinstance(estimator, BaseAuto):
        if any(isinstance(member.svm, SeriesSVC | SeriesSVR) for member in estimator.members_):
            raise inexpressible(
                "the series kernel, which this learnt model uses",
                f"name another kernel, or fit {kind.__name__}(ordered=False)",
            )
    elif callable(estimator.kernel) or estimator.kernel == "precomputed":
        raise inexpressible(
            f"a {'callable' if callable(estimator.kernel) else 'precomputed'} kernel"
        )
    elif not has_consistent_shapes(estimator):
        raise ValueError(f"The internal representation of {kind.__name__} was altered")
    return estimator


def _inputs(graph: Graph, svm: Any, steps: list[Any]) -> tuple[dict[str, Value], dict[str, str]]:
    """The inputs, and the names of their columns where they have any."""
    if steps and isinstance(steps[0], Table):
        columns, dates = columns_of(steps[0]), dates_of(steps[0])
        width = len(columns.numbers)
    else:
        columns, dates = InputColumns([*getattr(svm, "feature_names_in_", [])], []), []
        width = steps[0].width if steps else svm.n_features_in_
    if width > MOST_FEATURES:
        raise inexpressible(f"{width:,} features, since its input is dense")
    kinds = {"X": (DOUBLE, width), "categories": (STRING, len(columns.categories))}
    inputs = {name: graph.input(name, kind, size) for name, (kind, size) in kinds.items() if size}
    named = [*zip(kinds, columns, strict=True), ("dates", dates)]
    return inputs, {name: json.dumps(names) for name, names in named if names}


def _verdict(values: Value, svm: Any, model: Model | None) -> Decision:
    if not is_classifier(svm):
        return one_class_verdict(values, svm)
    verdict = (learnt_verdict if isinstance(svm, BaseAuto) else verdict_of)(values, svm)
    if model and model.cutoff and model.cutoff.rule:
        verdict = verdict._replace(codes=_cut(verdict, model.cutoff, isinstance(svm, BaseAuto)))
    order = np.argsort(svm.classes_)
    if model and np.any(np.diff(order) < 0):
        # A model of LIBSVM's votes in its file's order of classes, and a Model answers in sorted.
        codes, scores, probabilities = verdict
        return Decision(
            values.graph.op("Gather", order.argsort(), codes),
            -scores if len(order) == 2 else scores.take(order),
            probabilities and probabilities.take(order),
        )
    return verdict


def _cut(verdict: Decision, cutoff: Cutoff, is_learnt: bool) -> Value:
    """`Cutoff.codes`."""
    probabilities: Any = verdict.probabilities
    if cutoff.rule == "probability":
        reached = probabilities.take(cutoff.positive) >= float(cutoff.level)
    elif is_learnt:
        logs = probabilities.op("Max", np.finfo(float).tiny).op("Log")
        reached = (logs - logs.op("ReduceMean", [1])).take(cutoff.positive) >= float(cutoff.value)
    else:
        scores = verdict.scores if cutoff.positive else -verdict.scores
        reached = scores.take(0) >= float(cutoff.value)
    return reached.where(cutoff.positive, 1 - cutoff.positive)


def _labels(classes: np.ndarray) -> np.ndarray:
    """Strings, booleans, int64 or float64."""
    labels = np.array(classes.tolist())
    if classes.dtype.kind in "mM" or labels.dtype.kind not in "Ubif":
        raise inexpressible(f"classes of the type {classes.dtype}", "use strings or numbers")
    return labels


def _outputs(answers: Value, svm: Any, labels: np.ndarray) -> None:
    """The columns of `answers` are the class's place, any probabilities, and the scores."""
    graph, classes = answers.graph, len(labels)
    kind = onnx.helper.np_dtype_to_tensor_dtype(labels.dtype)
    graph.output("label", graph.op("Gather", labels, answers.take(0).cast(INT64)), kind, [])
    if hasattr(svm, "predict_proba") or hasattr(svm, "prob_density_marks_"):
        graph.output("probabilities", answers.take(1 + np.arange(classes)), DOUBLE, [classes])
    if classes == 2:
        graph.output("scores", answers.take(-1), DOUBLE, [])
    else:
        by_pair = getattr(svm, "decision_function_shape", "") == "ovo"
        width = len(svm.intercept_) if by_pair else classes
        graph.output("scores", answers.take(np.arange(-width, 0)), DOUBLE, [width])
