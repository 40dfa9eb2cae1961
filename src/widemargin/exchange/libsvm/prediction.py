"""What `svm-predict` does: its output file and its scores."""

import io
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from widemargin.engine.metrics import score
from widemargin.exchange.libsvm import data, density, model_file
from widemargin.exchange.libsvm.machine import CLASSIFIERS, REGRESSORS, Machine, Predictor
from widemargin.io.atomic import StrPath, replacing_slowly

Scores = dict[str, float]  # under LIBSVM's names
# Of each chunk of the test file: its labels, if it has any, and its lines of output.
Chunks = Iterator[tuple[np.ndarray | None, np.ndarray]]


class _Job(NamedTuple):
    chunks: Chunks
    svm_type: str
    labels: np.ndarray
    probA: np.ndarray


def predict_file(
    test_file: StrPath, model_path: StrPath, output_file: StrPath, probability: bool = False
) -> list[str]:
    """Write the predictions. Returns the lines that `svm-predict` prints of them."""
    with data.opened(model_path) as file:
        prepare = _with_libsvms if model_file.recognises(file.peek()) else _with_ours
        job = prepare(file, test_file, probability)
    with replacing_slowly(output_file) as output:
        if probability and job.svm_type in CLASSIFIERS:
            output.write(f"labels {' '.join(map(str, job.labels))}\n".encode())
        if probability and job.svm_type == "one_class":
            output.write(b"label normal outlier\n")
        labelled = _written(job.chunks, output)
    if not labelled:
        return []
    truth, predicted = np.hstack(labelled)
    found, count = scores(truth, predicted, job.svm_type in REGRESSORS), len(truth)
    if (percent := found.get("Accuracy")) is not None:
        return [f"Accuracy = {percent:g}% ({percent * count / 100:.0f}/{count}) (classification)"]
    lines = [f"{name} = {value:g} (regression)" for name, value in found.items()]
    if probability:
        lines.insert(0, f"The error has a Laplace distribution with sigma={job.probA[0]:g}")
    return lines


def scores(truth: np.ndarray, predicted: np.ndarray, regression: bool) -> Scores:
    if not regression:
        return {"Accuracy": 100 * score("accuracy", truth, predicted)}
    return {
        "Mean squared error": -score("neg_mean_squared_error", truth, predicted),
        "Squared correlation coefficient": score("squared_correlation", truth, predicted),
    }


def _written(chunks: Chunks, output: IO[bytes]) -> list[np.ndarray]:
    """Returns the labels over the predictions, of each chunk that has labels."""
    labelled = []
    for y, lines in chunks:
        np.savetxt(output, lines, ["%.17g"] + ["%g"] * (lines.shape[1] - 1))
        if y is not None:
            labelled.append(np.array([y, lines[:, 0]]))
    return labelled


def _with_libsvms(file: io.BufferedReader, test_file: StrPath, probability: bool) -> _Job:
    machine = model_file.read(file)
    if probability and not machine.has_probabilities:
        more = f"; {density.NEEDS}" * (machine.svm_type == "one_class")
        raise ValueError(f"the model has no probabilities: train it with -b 1{more}")
    chunks = _chunks(machine, test_file, probability)
    return _Job(chunks, machine.svm_type, machine.labels, machine.probA)


def _chunks(machine: Machine, test_file: StrPath, probability: bool) -> Chunks:
    predictor = None
    for features, y, _ in data.read_chunks(test_file):
        # A feature that no support vector has still counts in distances.
        if not predictor or features.width > predictor.width:
            predictor = Predictor(machine, max(machine.width, features.width))
        yield y, predictor.outputs(features.matrix(predictor.width), probability)


def _with_ours(file: io.BufferedReader, test_file: StrPath, probability: bool) -> _Job:
    """One of our own model files serves too, if it takes LIBSVM's data. It may scale that."""
    from widemargin.exchange.files import as_model, load
    from widemargin.io import read_chunks

    model = as_model(load(file))
    if not model.layout or model.layout.format != "libsvm":
        raise ValueError("the model is not LIBSVM's: use `widemargin predict`, or export it")
    labels, probA = (getattr(model.svm, name, np.empty(0)) for name in ("classes_", "probA_"))
    if probability and not len(probA):
        raise ValueError("the model has no probabilities: train one with svm-train -b 1")

    def outputs(X: np.ndarray) -> np.ndarray:
        if model.task == "one-class":
            return np.where(model.decision_function(X) > 0, 1, -1)[:, None]
        if not probability or model.task == "regression":
            return model.predict(X)[:, None]
        shares = model.predict_proba(X)[:, np.searchsorted(model.classes_, labels)]
        return np.column_stack([labels[shares.argmax(axis=1)], shares])

    parts = read_chunks(test_file, format="libsvm", like=model.layout)
    svm_type = "epsilon_svr" if model.task == "regression" else "c_svc"
    return _Job(((part.y, outputs(part.X)) for part in parts), svm_type, labels, probA)
