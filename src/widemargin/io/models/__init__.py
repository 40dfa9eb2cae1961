"""Models in and out: our own file, and LIBSVM's.

Estimators are imported only when a file needs them, so that reading data does not wait for them.
"""

from codecs import BOM_UTF8
from typing import Any, BinaryIO

from widemargin.io.atomic import StrPath, replacing
from widemargin.io.models import container, values
from widemargin.io.models.container import ModelFileError

__all__ = ["ModelFileError", "load", "save"]


def save(model: Any, path: StrPath) -> None:
    """Write a fitted estimator of ours, or a model from `load`, to a file.

    The file at `path` is replaced only once the new one is whole. A callable kernel is code, and
    is refused.
    """
    with replacing(path) as file:
        write_model(model, file)


def write_model(model: Any, file: BinaryIO) -> None:
    container.write(file, values.encode(model))
    file.flush()


def load(path: StrPath) -> Any:
    """Read what `save` or `widemargin train` wrote, or a model of LIBSVM's. No code is run.

    An estimator comes back as that estimator. The command's models and LIBSVM's come back as a
    `Model`, which joins the estimator to the preparation of its input.
    """
    return load_with_base(path, index_base=None)


def load_with_base(path: StrPath, index_base: int | None) -> Any:
    """`load`, but telling a model of LIBSVM's which feature index is its first column."""
    with open(path, "rb") as file:
        start = file.peek()
        try:
            if start.startswith(container.SIGNATURE):
                return values.decode(container.read(file))
            if start.removeprefix(BOM_UTF8).lstrip().startswith(b"svm_type"):
                from widemargin.io.models import libsvm_reader

                return libsvm_reader.read(file, index_base)
            raise ModelFileError(_what_it_is_instead(start))
        except ValueError as error:
            raise ModelFileError(f"{path}: {error}") from error


def _what_it_is_instead(start: bytes) -> str:
    if container.SIGNATURE.startswith(start):
        return "the model file is empty or truncated"
    if start.startswith(b"\x1f\x8b"):
        return "this is a gzip file; if it holds a model, unpack it first"
    if start.startswith(b"solver_type"):
        return "this is a model of LIBLINEAR's, not of LIBSVM's"
    return "this is not a model file of widemargin's or LIBSVM's, or its first line is damaged"
