"""`widemargin svm-predict`: LIBSVM's program of that name, with its flags and files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from widemargin.cli.libsvm_flags import among, parse_flags

if TYPE_CHECKING:
    from widemargin.preparation import Model


def svm_predict(context: typer.Context) -> None:
    """Predict as LIBSVM's svm-predict does, with its flags and files.

    \b
    widemargin svm-predict [options] test_file model_file output_file
    -b 0|1  write probabilities too (0)
    -q      print nothing
    """
    usage = "svm-predict [options] test_file model_file output_file"
    flags, files = parse_flags(context.args, {"-b": (among(2), 0)}, usage, files=(3,))
    test_file, model_file, output_file = files

    import numpy as np

    from widemargin.exchange.files import load_model
    from widemargin.io import read_chunks
    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([Path(output_file)], inputs=[test_file, model_file])
    model = load_model(model_file, index_base=0)  # LIBSVM takes each index as it is written
    if model.layout.format != "libsvm":
        raise ValueError(f"{model_file} is not LIBSVM's: use `widemargin predict`, or export it")
    if flags["-b"] and not len(getattr(model.svm, "probA_", ())):
        raise ValueError(f"{model_file} has no probabilities: train it with -b 1")
    with_probabilities = flags["-b"] and model.task == "classification"

    truth, predicted = [], []
    with replacing(output_file) as output:
        if with_probabilities:
            output.write(f"labels {' '.join(map(str, model.svm.classes_))}\n".encode())
        for chunk in read_chunks(test_file, format="libsvm", like=model.layout):
            rows = _output_rows(model, chunk.X, with_probabilities)
            np.savetxt(output, rows, ["%.17g"] + ["%g"] * (rows.shape[1] - 1))
            if chunk.y is not None:
                truth.append(chunk.y)
                predicted.append(rows[:, 0].copy())
    if not flags["-q"] and truth:
        _print_scores(model, np.concatenate(truth), np.concatenate(predicted), flags["-b"])


def _output_rows(model: "Model", X: Any, with_probabilities: bool) -> Any:
    """The label; or the likeliest, then the probabilities in the order of the model's file."""
    import numpy as np

    if model.task == "one-class":  # to LIBSVM, a row on the boundary is outside
        return np.where(model.decision_function(X) > 0, 1, -1)[:, None]
    if not with_probabilities:
        return model.predict(X)[:, None]
    labels = model.svm.classes_
    probabilities = model.predict_proba(X)[:, np.searchsorted(model.classes_, labels)]
    return np.column_stack([labels[probabilities.argmax(axis=1)], probabilities])


def _print_scores(model: "Model", y: Any, predicted: Any, with_noise: bool) -> None:
    if model.task != "regression":
        correct = (y == predicted).sum()
        print(f"Accuracy = {100 * correct / len(y):g}% ({correct}/{len(y)}) (classification)")
        return
    if with_noise:
        print(f"The error has a Laplace distribution with sigma={model.svm.probA_[0]:g}")
    for name, value in regression_scores(y, predicted).items():
        print(f"{name} = {value:g} (regression)")


def regression_scores(y: Any, predicted: Any) -> dict[str, float]:
    """LIBSVM's two scores, under its names."""
    a, b = y - y.mean(), predicted - predicted.mean()
    variations = float(a @ a) * float(b @ b)
    return {
        "Mean squared error": ((y - predicted) ** 2).mean(),
        "Squared correlation coefficient": (a @ b) ** 2 / variations
        if variations
        else float("nan"),
    }
