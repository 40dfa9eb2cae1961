"""`widemargin svm-train`: LIBSVM's program of that name, with its flags, defaults and files."""

import warnings
from pathlib import Path
from typing import Any

import typer

from widemargin.cli import terminal
from widemargin.cli.libsvm_flags import Flags, among, parse_flags, real, whole

_FLAGS: Flags = {
    "-s": (among(5), 0),
    "-t": (among(5), 2),
    "-d": (whole, 3),
    "-g": (real, 0.0),
    "-r": (real, 0.0),
    "-c": (real, 1.0),
    "-n": (real, 0.5),
    "-p": (real, 0.1),
    "-m": (real, 100.0),
    "-e": (real, 0.001),
    "-h": (among(2), 1),
    "-b": (among(2), 0),
    "-v": (whole, None),
    "-w": (real, None),
}
_FOLDS_FOR_NOISE = 5


def svm_train(context: typer.Context) -> None:
    """Train as LIBSVM's svm-train does, with its flags and files.

    \b
    widemargin svm-train [options] training_file [model_file]
    -s TYPE    0 C-SVC (default), 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR
    -t KERNEL  0 linear, 1 polynomial, 2 RBF (default), 3 sigmoid, 4 precomputed
    -d N       degree (3)
    -g X       gamma (1 / the number of features)
    -r X       coef0 (0)
    -c X       C (1)
    -n X       nu (0.5)
    -p X       epsilon of epsilon-SVR (0.1)
    -m MB      cache size (100)
    -e X       tolerance (0.001)
    -h 0|1     shrinking (1)
    -b 0|1     fit probabilities (0)
    -wLABEL X  multiply C by X for that class, in C-SVC
    -v N       print the score of N-fold cross-validation, and write no model
    -q         print nothing else
    """
    usage = "svm-train [options] training_file [model_file]"
    flags, files = parse_flags(context.args, _FLAGS, usage, files=(1, 2))

    from sklearn.base import is_classifier, is_regressor

    from widemargin.exchange.libsvm.writer import model_text
    from widemargin.io import read
    from widemargin.io.atomic import check_outputs, write_text
    from widemargin.workflow.inputs import about

    model_file = Path(files[1] if files[1:] else f"{Path(files[0]).name}.model")
    if flags["-v"] is None:
        check_outputs([model_file], inputs=files[:1])
    elif flags["-v"] < 2:
        raise ValueError("-v: cross-validation takes at least 2 folds")
    data = read(files[0], format="libsvm")
    if data.y is None:
        raise ValueError(f"{files[0]}: the data has no labels")
    base = data.layout.index_base or 0
    svm = _estimator(flags, largest_index=data.X.shape[1] - 1 + base)
    X, y, labels, serials = data.X, data.y, None, None
    with about(files[0]):
        if svm.kernel == "precomputed":
            X, serials = _gram_matrix(X, base)
        if is_classifier(svm):
            y, labels = _in_order_of_appearance(y)
    if flags["-s"] == 0 and labels is not None:
        svm.set_params(class_weight=_class_weights(flags, labels))

    with terminal.progress(hidden=flags["-q"]):
        if flags["-v"] is not None:
            held_out = _held_out_predictions(svm, X, y, flags["-v"])
        else:
            svm.fit(X, y)
            if flags["-b"] and is_regressor(svm):
                svm.probA_ = _laplace_scale(y - _held_out_predictions(svm, X, y, _FOLDS_FOR_NOISE))
    if flags["-v"] is not None:
        _print_validation(y, held_out, is_regressor(svm))
        return
    if serials is not None:
        svm.support_ = serials[svm.support_]
    if not flags["-q"]:
        terminal.result(f"Total nSV = {len(svm.support_)}")
    write_text(model_file, model_text(svm, labels, base))


def _estimator(flags: dict[str, Any], largest_index: int) -> Any:
    from widemargin.exchange.libsvm.names import KERNELS, SVM_TYPES

    if flags["-b"] and flags["-s"] == 2:
        raise ValueError("-b 1: a one-class SVM has no probabilities")
    svm = list(SVM_TYPES.values())[flags["-s"]]()
    parameters = {
        "kernel": list(KERNELS.values())[flags["-t"]],
        "degree": flags["-d"],
        "gamma": flags["-g"] or 1 / max(largest_index, 1),
        "coef0": flags["-r"],
        "C": flags["-c"],
        "nu": flags["-n"],
        "epsilon": flags["-p"],
        "cache_size": flags["-m"],
        "tol": flags["-e"],
        "shrinking": bool(flags["-h"]),
        "probability": bool(flags["-b"]),
        "random_state": 0,
    }
    return svm.set_params(**{k: v for k, v in parameters.items() if k in svm.get_params()})


def _gram_matrix(X: Any, base: int) -> tuple[Any, Any]:
    """Each row is `0:serial`, then its kernel with the row of each serial number."""
    serials = X[:, [0]].toarray().ravel()
    if base != 0 or not ((serials % 1 == 0) & (serials >= 1) & (serials < X.shape[1])).all():
        raise ValueError("with -t 4 each row starts 0:N, where N is its column of kernel values")
    serials = serials.astype(int)
    return X[:, serials].toarray(), serials


def _in_order_of_appearance(y: Any) -> tuple[Any, list[int]]:
    """Number the classes as LIBSVM orders them, which settles signs and tied votes."""
    import pandas as pd

    if (unfit := y[(y % 1 != 0) | (abs(y) >= 2**31)]).size:
        raise ValueError(f"class labels are whole numbers, not {unfit[0]}; -s 3 is regression")
    codes, labels = pd.factorize(y.astype(int))
    if len(labels) == 1:
        raise ValueError(f"there is only one class, {labels[0]}; -s 2 is the one-class SVM")
    return (1 - codes, [1, -1]) if labels.tolist() == [-1, 1] else (codes, labels.tolist())


def _class_weights(flags: dict[str, Any], labels: list[int]) -> dict[int, float]:
    weights = dict.fromkeys(range(len(labels)), 1.0)
    for label, weight in flags["weights"]:
        if label in labels:
            weights[labels.index(label)] *= weight
        else:
            warnings.warn(f"-w{label}: the data has no such class", stacklevel=1)
    return weights


def _held_out_predictions(svm: Any, X: Any, y: Any, folds: int) -> Any:
    """Deal the shuffled rows round the folds, class by class."""
    import numpy as np
    from sklearn.base import is_classifier
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    order = np.random.default_rng(0).permutation(len(y))
    if is_classifier(svm):
        order = order[np.argsort(y[order], kind="stable")]
    return cross_val_predict(svm, X, y, cv=PredefinedSplit(np.argsort(order) % folds))


def _laplace_scale(residuals: Any) -> Any:
    """The mean size of the residuals within five standard deviations (Lin and Weng, 2004)."""
    sizes = abs(residuals)
    return sizes[sizes <= 5 * 2**0.5 * sizes.mean()].mean(keepdims=True)


def _print_validation(y: Any, predicted: Any, regression: bool) -> None:
    from widemargin.cli.svm_predict import regression_scores

    if regression:
        for name, value in regression_scores(y, predicted).items():
            print(f"Cross Validation {name} = {value:g}")
    else:
        print(f"Cross Validation Accuracy = {100 * (y == predicted).mean():g}%")
