"""A model is never written over a file that is not a model, such as a file of data."""

import os
from codecs import BOM_UTF8

from widemargin.io.atomic import StrPath

# How our own files, LIBSVM's and ONNX's begin. The last is the tag of ONNX's `ir_version`.
_BEGINNINGS = b"widemargin model", b"svm_type", b"\x08"


def check_model_path(path: StrPath) -> None:
    """There must be nothing at the path, an empty file, a stream, or an earlier model."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        start = file.read(64).removeprefix(BOM_UTF8).lstrip()
    if not any(start.startswith(known) or known.startswith(start) for known in _BEGINNINGS):
        raise ValueError(
            f"{path} is not a model, and would be lost: choose another name, or remove it first"
        )
