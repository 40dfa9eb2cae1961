"""Our models as LIBSVM's model file and `svm-scale`'s range file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.exchange.files import as_model
from widemargin.exchange.libsvm.names import KERNEL_PARAMETERS, KERNELS, SVM_TYPES
from widemargin.io.atomic import StrPath, replacing, write_text
from widemargin.preparation import Preparation
from widemargin.preparation.kept import Kept
from widemargin.preparation.notes import listed
from widemargin.preparation.numbers import Numbers, Points
from widemargin.preparation.sparse_rows import SparseRows, SparseScaling
from widemargin.preparation.spectra import Spectra
from widemargin.preparation.table import Table, numbered
from widemargin.svm.model import libsvm_sign


def export(fitted: Any, path: StrPath) -> tuple[Path | None, list[str]]:
    """Write a `Model` or an estimator as LIBSVM's, or say why it cannot be.

    Returns the range file, if the model needs one, and what the user must know to apply them.
    """
    model, range_file = as_model(fitted), Path(f"{path}.range")
    _check_expressible(svm := model.svm)
    if model.cutoff and model.cutoff.rule:
        raise _inexpressible("a threshold")
    base = 0 if model.layout and model.layout.index_base == 0 else 1
    notes: list[str] = []
    ranges = _ranges(model.preparation, base, notes)
    labels = _labels(svm.classes_, notes) if hasattr(svm, "classes_") else []
    with replacing(path) as file:  # so a failure of either leaves both as they were
        file.write(model_text(svm, labels, base).encode())
        file.flush()
        if ranges:
            write_text(range_file, ranges)
    if not ranges and range_file.exists():
        notes.append(f"this model takes unscaled data; {range_file} belongs to another")
    return range_file if ranges else None, notes


def model_text(svm: Any, labels: list[int], index_base: int) -> str:
    """`labels` stand for the classes, in the order of `svm.classes_`."""
    kernel = {"degree": svm.degree, "gamma": svm.gamma_, "coef0": svm.coef0}
    header = {
        "svm_type": _key_of(SVM_TYPES, type(svm)),
        "kernel_type": _key_of(KERNELS, svm.kernel),
        **{name: _joined([kernel[name]]) for name in KERNEL_PARAMETERS.get(svm.kernel, [])},
        "nr_class": len(getattr(svm, "classes_", (-1, 1))),
        "total_sv": len(svm.support_),
        "rho": _joined(-libsvm_sign(svm) * svm.intercept_),
    }
    if labels:
        header["label"] = _joined(labels)
    for name in "probA", "probB":
        if len(values := getattr(svm, f"{name}_", ())):
            header[name] = _joined(values)
    if labels:
        header["nr_sv"] = _joined(svm.n_support_)

    coefficients = libsvm_sign(svm) * sparse.csr_matrix(svm.dual_coef_).toarray().T
    rows = zip(map(_joined, coefficients), _vectors(svm, index_base), strict=True)
    lines = [*header.items(), ("SV",), *rows]
    return "".join(" ".join(map(str, parts)) + "\n" for parts in lines)


def _check_expressible(svm: Any) -> None:
    if type(svm) not in SVM_TYPES.values():
        raise _inexpressible(f"the {'learnt' if hasattr(svm, 'members_') else 'series'} kernel")
    if svm.kernel not in KERNELS.values():
        raise _inexpressible(f"the {svm.kernel} kernel")
    if getattr(svm, "multi_class", "ovo") == "ovr" and len(svm.classes_) > 2:
        raise _inexpressible("one-vs-rest classification")


def _inexpressible(what: str) -> ValueError:
    return ValueError(f"LIBSVM's format cannot express {what}")


def _labels(classes: np.ndarray, notes: list[str]) -> list[int]:
    if classes.dtype.kind in "iuf" and np.all(np.abs(classes) < 2**31):
        return [int(label) for label in classes]
    codes = ", ".join(f"{code} is {label}" for code, label in enumerate(classes, 1))
    notes.append(f"LIBSVM's labels are whole numbers: {codes}")
    return list(range(1, len(classes) + 1))


def _ranges(preparation: Preparation, base: int, notes: list[str]) -> str | None:
    """Even a scaling that changes no value is needed, to drop features that training never saw."""
    scaling = None
    for step in preparation.steps_:
        match step:
            case Table(spectra=Spectra()):
                raise _inexpressible("the correction of spectra")
            case SparseRows() | Table(encoders=[Points()]):
                pass
            case SparseScaling(tf_idf=True):
                raise _inexpressible("TF-IDF; train with --scaling maxabs or --no-scale")
            case SparseScaling(features, factors):
                with np.errstate(divide="ignore"):
                    scaling = features + base, np.zeros(len(factors)), 1 / factors
            case Table(encoders=[Numbers(columns, _, centre, spread)]):
                if preparation.scaling_ != "none" or np.isinf(spread).any():
                    scaling = np.arange(len(columns)) + base, centre, spread
                if columns != numbered(len(columns)):
                    notes.append(
                        f"features 1 to {len(columns)} are, in order: {listed(columns, 20)}"
                    )
            case Table(encoders=encoders):
                others = [e.columns[0] for e in encoders if not isinstance(e, Numbers)]
                raise _inexpressible(f"categories, dates or text, as in {listed(others)}")
            case Kept():
                raise _inexpressible("a selection of these features")
            case _:
                raise _inexpressible("the flattening of series or the choice of a channel")
    return _range_text(*scaling) if scaling else None


def _range_text(indices: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> str:
    """Mapping [centre - spread, centre + spread] to [-1, 1] is (x - centre) / spread."""
    if centre[indices == 0].any():
        raise _inexpressible("the centring of feature 0: svm-scale counts features from 1")
    half_width = np.where(np.isinf(spread), 0, spread)  # svm-scale drops a feature of no range
    rows = zip(indices, centre - half_width, centre + half_width, strict=True)
    return "x\n-1 1\n" + "".join(f"{_joined(row)}\n" for row in rows)


def _vectors(svm: Any, base: int) -> Iterable[str]:
    if svm.kernel == "precomputed":
        yield from (f"0:{row + base}" for row in svm.support_)
        return
    vectors = sparse.csr_matrix(svm.support_vectors_).sorted_indices()
    for start, end in zip(vectors.indptr[:-1], vectors.indptr[1:], strict=True):
        indices, values = vectors.indices[start:end] + base, vectors.data[start:end]
        yield " ".join(map("{}:{:.17g}".format, indices.tolist(), values.tolist()))


def _joined(numbers: Iterable[float]) -> str:
    return " ".join(f"{number + 0.0:.17g}" for number in numbers)  # adding zero turns -0 into 0


def _key_of(names: dict[str, Any], value: Any) -> str:
    return next(name for name, known in names.items() if known == value)
