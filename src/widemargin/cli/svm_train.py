"""`widemargin svm-train`: LIBSVM's program of that name, with its flags, defaults and files."""

import sys
from pathlib import Path

from widemargin.cli import terminal
from widemargin.cli.libsvm_flags import NOTHING, SWITCH, Flags, parse_flags

_FLAGS: Flags = {
    "-s": ("svm_type", range(5)), "-t": ("kernel_type", range(5)), "-d": ("degree", int),
    "-g": ("gamma", float), "-r": ("coef0", float), "-c": ("C", float), "-n": ("nu", float),
    "-p": ("epsilon", float), "-m": ("cache_size", float), "-e": ("tol", float),
    "-h": ("shrinking", SWITCH), "-b": ("probability", SWITCH), "-w": ("weights", float),
    "-v": ("folds", int), "-q": ("quiet", NOTHING),
}  # fmt: skip


def svm_train(arguments: list[str]) -> None:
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
    options, files = parse_flags(arguments, _FLAGS, usage, files=(1, 2))
    quiet = options.pop("quiet", False)

    from widemargin.exchange.libsvm.training import LibsvmProblem
    from widemargin.exchange.overwriting import check_model_path
    from widemargin.io.atomic import check_outputs, write_text

    folds = options.pop("folds", None)
    if folds is not None:
        # grid.py never reads our stderr, and would wait for ever once that pipe was full.
        with terminal.progress(hidden=quiet or not sys.stderr.isatty()):
            scores = LibsvmProblem(files[0], **options).validate(folds)
        for name, value in scores.items():
            unit = "%" if name == "Accuracy" else ""
            print(f"Cross Validation {name} = {value:g}{unit}")
        return
    model_file = Path(files[1] if files[1:] else f"{Path(files[0]).name}.model")
    check_outputs([model_file], inputs=files[:1])
    check_model_path(model_file)
    with terminal.progress(hidden=quiet):
        text, count = LibsvmProblem(files[0], **options).fit()
    if not quiet:
        terminal.result(f"Total nSV = {count}")
    write_text(model_file, text)
