"""What `svm-predict` does: its output file and its scores."""

from typing import Any

import numpy as np

from widemargin.engine.metrics import score
from widemargin.exchange.files import load_model
from widemargin.io import read_chunks
from widemargin.io.atomic import StrPath, replacing_slowly
from widemargin.preparation import Model

Scores = dict[str, float]  # under LIBSVM's names


def predict_file(
    test_file: StrPath, model_file: StrPath, output_file: StrPath, probability: bool = False
) -> list[str]:
    """Write the predictions. Returns the lines that `svm-predict` prints of them."""
    model = load_model(model_file, index_base=0)  # LIBSVM takes each index as it is written
    if model.layout.format != "libsvm":
        raise ValueError(f"{model_file} is not LIBSVM's: use `widemargin predict`, or export it")
    if probability and not len(getattr(model.svm, "probA_", ())):
        raise ValueError(f"{model_file} has no probabilities: train it with -b 1")
    truth, predicted = [], []
    with replacing_slowly(output_file) as output:
        if probability and model.task == "classification":
            output.write(f"labels {' '.join(map(str, model.svm.classes_))}\n".encode())
        for chunk in read_chunks(test_file, format="libsvm", like=model.layout):
            rows = output_rows(model, chunk.X, probability)
            np.savetxt(output, rows, ["%.17g"] + ["%g"] * (rows.shape[1] - 1))
            if chunk.y is not None:
                truth.append(chunk.y)
                predicted.append(rows[:, 0].copy())
    if not truth:
        return []
    count = sum(map(len, truth))
    found = scores(np.concatenate(truth), np.concatenate(predicted), model.task == "regression")
    if (percent := found.get("Accuracy")) is not None:
        return [f"Accuracy = {percent:g}% ({percent * count / 100:.0f}/{count}) (classification)"]
    lines = [f"{name} = {value:g} (regression)" for name, value in found.items()]
    if probability:
        lines.insert(0, f"The error has a Laplace distribution with sigma={model.svm.probA_[0]:g}")
    return lines


def output_rows(model: Model, X: Any, probability: bool) -> np.ndarray:
    """The label; or the likeliest, then the probabilities in the order of the model's file."""
    if model.task == "one-class":  # to LIBSVM, a row on the boundary is outside
        return np.where(model.decision_function(X) > 0, 1, -1)[:, None]
    if not probability or model.task == "regression":
        return model.predict(X)[:, None]
    labels = model.svm.classes_
    probabilities = model.predict_proba(X)[:, np.searchsorted(model.classes_, labels)]
    return np.column_stack([labels[probabilities.argmax(axis=1)], probabilities])


def scores(truth: np.ndarray, predicted: np.ndarray, regression: bool) -> Scores:
    if not regression:
        return {"Accuracy": 100 * score("accuracy", truth, predicted)}
    return {
        "Mean squared error": -score("neg_mean_squared_error", truth, predicted),
        "Squared correlation coefficient": score("squared_correlation", truth, predicted),
    }
