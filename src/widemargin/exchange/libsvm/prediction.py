"""What `svm-predict` does: its output file and its scores."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from widemargin.engine.machine import Machine
from widemargin.engine.metrics import score
from widemargin.exchange.libsvm import data, density, model_file
from widemargin.exchange.libsvm.model import CLASSIFIERS, REGRESSORS, LibsvmModel, threads_for
from widemargin.io.atomic import StrPath, replacing_slowly


def predict_file(
    test_file: StrPath, model_path: StrPath, output_file: StrPath, probability: bool = False
) -> list[str]:
    """Write the predictions. Returns the lines that `svm-predict` prints of them."""
    model = _read_model(model_path, probability)
    labelled = []  # the labels over the predictions, of each chunk that has labels
    with replacing_slowly(output_file) as output:
        if probability and model.svm_type in CLASSIFIERS:
            output.write(f"labels {' '.join(map(str, model.labels))}\n".encode())
        if probability and model.svm_type == "one_class":
            output.write(b"label normal outlier\n")
        for y, lines in _chunks(model, test_file, probability):
            np.savetxt(output, lines, ["%.17g"] + ["%g"] * (lines.shape[1] - 1))
            if y is not None:
                labelled.append(np.array([y, lines[:, 0]]))
    if not labelled:
        return []
    truth, predicted = np.hstack(labelled)
    found = scores(truth, predicted, model.svm_type in REGRESSORS)
    if model.svm_type not in REGRESSORS:
        percent, count = found["Accuracy"], len(truth)
        return [f"Accuracy = {percent:g}% ({percent * count / 100:.0f}/{count}) (classification)"]
    printed = [f"{name} = {value:g} (regression)" for name, value in found.items()]
    if probability:
        printed.insert(0, f"The error has a Laplace distribution with sigma={model.probA[0]:g}")
    return printed


def outputs(model: LibsvmModel, machine: Machine, X: Any, probability: bool) -> np.ndarray:
    """The lines of the output file: the prediction, and then any probabilities."""
    threads = threads_for(X.shape[0], model.vectors)
    if model.svm_type in REGRESSORS:
        return machine.values(X, threads)
    if model.svm_type == "one_class":
        values = machine.values(X, threads)
        sides = np.where(values > 0, 1, -1)  # to LIBSVM, a row on the boundary is outside
        if not probability:
            return sides
        normal = density.probabilities(values, model.prob_density_marks)
        return np.hstack([sides, normal, 1 - normal])
    if not probability:
        return model.labels[machine.classes(X, threads), None]
    shares = machine.probabilities(X, threads)
    return np.column_stack([model.labels[shares.argmax(axis=1)], shares])


def scores(truth: np.ndarray, predicted: np.ndarray, regression: bool) -> dict[str, float]:
    """Under LIBSVM's names."""
    if not regression:
        return {"Accuracy": 100 * score("accuracy", truth, predicted)}
    return {
        "Mean squared error": -score("neg_mean_squared_error", truth, predicted),
        "Squared correlation coefficient": score("squared_correlation", truth, predicted),
    }


def _read_model(path: StrPath, probability: bool) -> LibsvmModel:
    with data.opened(path) as file:
        if not model_file.recognises(file.peek()):
            raise ValueError(
                "this is not a model file of LIBSVM's, which starts with svm_type. For one of "
                "widemargin's own, use `widemargin predict`, or convert it with `widemargin export`"
            )
        model = model_file.read(file)
        if probability and not model.has_probabilities:
            needs = f"; {density.NEEDS}" if model.svm_type == "one_class" else ""
            raise ValueError(f"the model has no probabilities: train it with -b 1{needs}")
    return model


def _chunks(
    model: LibsvmModel, test_file: StrPath, probability: bool
) -> Iterator[tuple[np.ndarray | None, np.ndarray]]:
    """Of each chunk of the test file: its labels, if it has any, and its lines of output."""
    width = 0
    for features, y, _ in data.read_chunks(test_file):
        # A feature that no support vector has still counts in distances.
        if features.width > width:
            width = max(model.width, features.width)
            machine = model.machine(width)
        yield y, outputs(model, machine, features.matrix(width), probability)
