"""Reading LIBSVM's model file: lines of `name values`, then `SV` and a line a support vector."""

import io
import re
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from widemargin.exchange.libsvm.names import KERNEL_PARAMETERS, KERNELS, SVM_TYPES
from widemargin.io import libsvm
from widemargin.io.dataset import Layout
from widemargin.io.limits import MAX_FEATURE_INDEX
from widemargin.io.request import Request
from widemargin.io.source import Source
from widemargin.preparation import Model
from widemargin.svm.model import libsvm_sign

_NAMES = {
    "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label",
    "probA", "probB", "prob_density_marks", "nr_sv",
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

    def choice(self, name: str, choices: dict[str, Any]) -> Any:
        number, words = self._entry(name, 1)
        if words[0] not in choices:
            raise ValueError(f"line {number}: {name} must be one of {', '.join(choices)}")
        return choices[words[0]]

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


def read(file: io.BufferedReader, index_base: int | None = None) -> Model:
    """Unless `index_base` is given, features count from 1, or from 0 if the model has that one."""
    text = "\n".join(block for _, block in Source(file, Request("model")).text())
    head, *body = re.split(r"(?m)^[^\S\n]*SV(?!\S).*", text, maxsplit=1)
    if not body:
        raise ValueError("the model is truncated: it has no line SV")
    header = _Header(head)
    svm = _estimator(header)
    classes = header.count("nr_class")
    if classes < 2 or (classes > 2 and not is_classifier(svm)):
        raise ValueError(f"nr_class is {classes}, and such a model cannot predict")
    problems = classes * (classes - 1) // 2
    total = header.count("total_sv")
    if is_classifier(svm):
        _read_classes(svm, header, classes, total)
    else:
        svm.n_support_ = np.array([total], dtype=np.int32)
    sign = libsvm_sign(svm)
    svm.intercept_ = -sign * header.numbers("rho", problems)
    for name in "probA", "probB":
        setattr(svm, f"{name}_", header.numbers(name, problems) if name in header else np.empty(0))
    if isinstance(svm, SVM_TYPES["one_class"]):
        svm.offset_ = -svm.intercept_

    coefficients, vectors = _vectors(body[0], head.count("\n") + 1, classes - 1, total)
    svm.dual_coef_ = sparse.csr_matrix(sign * coefficients.T)
    base = _set_vectors(svm, vectors, index_base)
    svm.shape_fit_ = (0, svm.n_features_in_)  # the file does not say how many rows there were
    svm.n_iter_, svm.fit_status_ = np.zeros(problems, dtype=np.int32), 0
    if file.seekable():
        file.seek(-1, io.SEEK_END)
        if file.read(1) in b"0123456789.:+-e ":
            warnings.warn("the model's last line has no end, so it may be cut short", stacklevel=1)
    return Model.of_rows(svm, Layout("libsvm", index_base=base, n_features=svm.n_features_in_))


def _estimator(header: _Header) -> Any:
    kernel = header.choice("kernel_type", KERNELS)
    svm = header.choice("svm_type", SVM_TYPES)(kernel=kernel, precision="float64")
    for name in KERNEL_PARAMETERS.get(kernel, []):
        value = header.count(name) if name == "degree" else float(header.numbers(name, 1)[0])
        svm.set_params(**{name: value})
    svm.gamma_ = svm.gamma if kernel in KERNEL_PARAMETERS else 0.0
    if svm.gamma_ < 0:
        raise ValueError("gamma is negative")
    return svm


def _read_classes(svm: Any, header: _Header, classes: int, total: int) -> None:
    svm.classes_ = header.numbers("label", classes, np.int64)
    svm.n_support_ = header.numbers("nr_sv", classes, np.int32)
    svm.class_weight_ = np.ones(classes)
    svm.probability = "probA" in header
    if len(set(svm.classes_)) < classes:
        raise ValueError("label names a class twice")
    if svm.n_support_.min() < 0 or svm.n_support_.sum() != total:
        raise ValueError("nr_sv does not add up to total_sv")
    if ("probA" in header) != ("probB" in header):
        raise ValueError("the header has only one of probA and probB")


def _vectors(body: str, first_line: int, per_row: int, total: int) -> tuple[np.ndarray, Any]:
    """The coefficients, and the support vectors with a column for each index from 0."""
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
    width = int(rows.indices.max(initial=1)) + 1
    vectors = sparse.csr_matrix((rows.values, rows.indices, rows.row_starts), (total, width))
    return coefficients.astype(float).reshape(total, per_row), vectors


def _set_vectors(svm: Any, vectors: Any, index_base: int | None) -> int:
    if svm.kernel == "precomputed":  # each is "0:N", where N is a column of the data
        serials = vectors[:, [0]].toarray().ravel()
        if np.any((serials % 1 != 0) | (serials < 1) | (serials > MAX_FEATURE_INDEX)):
            raise ValueError("a precomputed kernel's support vectors must each be 0:N, from 1")
        svm.support_ = serials.astype(np.int32)
        svm.support_vectors_ = np.empty((0, 0))
        svm.dual_coef_ = svm.dual_coef_.toarray()
        svm.n_features_in_ = int(serials.max(initial=0)) + 1
        return 0
    base = int(vectors.indices.all()) if index_base is None else index_base
    svm.support_vectors_ = vectors[:, base:]
    svm.support_ = np.arange(vectors.shape[0], dtype=np.int32)
    svm.n_features_in_ = vectors.shape[1] - base
    return base
