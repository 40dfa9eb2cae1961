"""LIBSVM's model file: lines of `name values`, then `SV` and a line a support vector."""

import io
import re
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from widemargin.engine.kernels import Kernel
from widemargin.exchange.libsvm.data import Features
from widemargin.exchange.libsvm.density import MARKS
from widemargin.exchange.libsvm.model import CLASSIFIERS, SVM_TYPES, LibsvmModel, serial_numbers
from widemargin.io import libsvm
from widemargin.io.limits import MAX_FEATURE_INDEX
from widemargin.io.request import Request
from widemargin.io.source import Source

# LIBSVM's names against ours, in the order of `svm-train -t`.
KERNELS = {
    "linear": "linear",
    "polynomial": "poly",
    "rbf": "rbf",
    "sigmoid": "sigmoid",
    "precomputed": "precomputed",
}
KERNEL_PARAMETERS = {
    "poly": ["degree", "gamma", "coef0"],
    "rbf": ["gamma"],
    "sigmoid": ["gamma", "coef0"],
}
PROBABILITIES = "probA", "probB", "prob_density_marks"
_NAMES = {
    "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label",
    "nr_sv", *PROBABILITIES,
}  # fmt: skip


class _Header(dict[str, tuple[int, list[str]]]):
    """The lines before the support vectors: for each name, its line's number and its words."""

    def __init__(self, text: str) -> None:
        for number, line in enumerate(text.split("\n"), 1):
            name, *words = line.split() or [""]
            if name and (name not in _NAMES or name in self):
                problem = "again" if name in self else "which is not in LIBSVM's header"
                raise ValueError(f"line {number} starts with {name[:40]!r}, {problem}")
            self[name] = number, words

    def choice(self, name: str, choices: Iterable[str]) -> str:
        number, words = self._entry(name, 1)
        if words[0] not in choices:
            raise ValueError(f"line {number}: {name} must be one of {', '.join(choices)}")
        return words[0]

    def numbers(self, name: str, count: int, dtype: type = np.float64) -> np.ndarray:
        number, words = self._entry(name, count)
        try:
            values: np.ndarray = np.array(words, dtype=object).astype(dtype)
            if np.isfinite(values).all():
                return values
        except (ValueError, OverflowError):
            pass
        kind = "finite" if dtype is np.float64 else "whole"
        raise ValueError(f"line {number}: {name} takes {kind} numbers")

    def count(self, name: str) -> int:
        if (value := int(self.numbers(name, 1, np.int32)[0])) < 0:
            raise ValueError(f"{name} is negative")
        return value

    def _entry(self, name: str, count: int) -> tuple[int, list[str]]:
        if name not in self:
            raise ValueError(f"the header has no line for {name}")
        number, words = self[name]
        if len(words) != count:
            raise ValueError(f"line {number}: {name} has {len(words):,} values, not {count:,}")
        return number, words


def recognises(start: bytes) -> bool:
    return start.removeprefix(BOM_UTF8).lstrip().startswith(b"svm_type")


def read(file: io.BufferedReader) -> LibsvmModel:
    text = "\n".join(block for _, block in Source(file, Request("model")).text())
    head, *body = re.split(r"(?m)^[^\S\n]*SV(?!\S).*", text, maxsplit=1)
    if not body:
        raise ValueError("the model is truncated: it has no line SV")
    header = _Header(head)
    kernel, svm_type = _kernel(header), header.choice("svm_type", SVM_TYPES)
    classes, total = header.count("nr_class"), header.count("total_sv")
    if classes < 2 or (classes > 2 and svm_type not in CLASSIFIERS):
        raise ValueError(f"nr_class is {classes}, and such a model cannot predict")
    functions = classes * (classes - 1) // 2
    parts = {"n_support": np.array([total], dtype=np.int32)}
    if svm_type in CLASSIFIERS:
        parts = _classes(header, classes, total)
    parts["rho"] = header.numbers("rho", functions)
    for name, count in zip(PROBABILITIES, (functions, functions, MARKS), strict=True):
        if name in header:
            parts[name] = header.numbers(name, count)
    if np.any(np.diff(parts.get("prob_density_marks", [])) < 0):
        raise ValueError("prob_density_marks must ascend")

    coef, vectors = _vectors(body[0], head.count("\n") + 1, classes - 1, total)
    if kernel.name == "precomputed":
        vectors = _serial_numbers(vectors)
    if file.seekable():
        file.seek(-1, io.SEEK_END)
        if file.read(1) in b"0123456789.:+-e ":
            warnings.warn("the model's last line has no end, so it may be cut short", stacklevel=1)
    return LibsvmModel(svm_type, kernel, vectors, coef, **parts)


def text_of(model: LibsvmModel) -> str:
    kernel, has_classes = model.kernel, model.svm_type in CLASSIFIERS
    numbers = {
        **{name: [getattr(kernel, name)] for name in KERNEL_PARAMETERS.get(kernel.name, [])},
        "nr_class": [max(2, len(model.labels))],
        "total_sv": [model.vectors.height],
        "rho": model.rho,
        "label": model.labels,
        **{name: getattr(model, name) for name in PROBABILITIES},
        "nr_sv": model.n_support if has_classes else [],
    }
    lines = [
        f"svm_type {model.svm_type}",
        f"kernel_type {next(theirs for theirs, ours in KERNELS.items() if ours == kernel.name)}",
        *(f"{name} {in_full(values)}" for name, values in numbers.items() if len(values)),
        "SV",
        *map("{} {}".format, map(in_full, model.coef.T), _pairs(model.vectors)),
    ]
    return "\n".join(lines) + "\n"


def in_full(numbers: Any) -> str:
    return " ".join(f"{number + 0.0:.17g}" for number in numbers)  # adding zero turns -0 into 0


def _pairs(vectors: Features) -> Iterator[str]:
    for start, end in pairwise(vectors.starts):
        indices, values = vectors.indices[start:end], vectors.values[start:end]
        yield " ".join(map("{}:{:.17g}".format, indices.tolist(), values.tolist()))


def _kernel(header: _Header) -> Kernel:
    name = KERNELS[header.choice("kernel_type", KERNELS)]
    parameters: dict[str, Any] = {
        key: header.count(key) if key == "degree" else float(header.numbers(key, 1)[0])
        for key in KERNEL_PARAMETERS.get(name, [])
    }
    if parameters.get("gamma", 0) < 0:
        raise ValueError("gamma is negative")
    return Kernel(name, **parameters)


def _classes(header: _Header, classes: int, total: int) -> dict[str, np.ndarray]:
    labels = header.numbers("label", classes, np.int64)
    n_support = header.numbers("nr_sv", classes, np.int32)
    if len(set(labels)) < classes:
        raise ValueError("label names a class twice")
    if n_support.min() < 0 or n_support.sum() != total:
        raise ValueError("nr_sv does not add up to total_sv")
    if ("probA" in header) != ("probB" in header):
        raise ValueError("the header has only one of probA and probB")
    return {"labels": labels, "n_support": n_support}


def _vectors(body: str, first_line: int, per_row: int, total: int) -> tuple[np.ndarray, Features]:
    """The coefficients, and the support vectors."""
    rows = libsvm.parse(body, first_line, per_row)
    if len(rows.labels) != total:
        state = "truncated" if len(rows.labels) < total else "too long"
        raise ValueError(
            f"the model is {state}: it has {len(rows.labels):,} support vectors, not {total:,}"
        )
    for line, label in zip(rows.lines, rows.labels, strict=True):
        if len(label.split()) != per_row:
            raise ValueError(f"line {line} does not start with {per_row} coefficients")
    coefficients = np.array([label.split() for label in rows.labels], dtype=object)
    return coefficients.astype(float).reshape(total, per_row).T, Features(*rows[:3])


def _serial_numbers(vectors: Features) -> Features:
    serials = vectors.values[vectors.indices == 0]
    unfit = (serials % 1 != 0) | (serials < 1) | (serials > MAX_FEATURE_INDEX)
    if len(serials) < vectors.height or unfit.any():
        raise ValueError("a precomputed kernel's support vectors must each be 0:N, from 1")
    return serial_numbers(serials)
