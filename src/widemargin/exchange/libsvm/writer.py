"""Our models as LIBSVM's model file and `svm-scale`'s range file."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.engine.kernels import Kernel
from widemargin.engine.sparse import dense
from widemargin.exchange.files import as_model
from widemargin.exchange.libsvm.data import Features
from widemargin.exchange.libsvm.model import NONE, LibsvmModel, serial_numbers
from widemargin.exchange.libsvm.model_file import KERNELS, PROBABILITIES, text_of
from widemargin.exchange.libsvm.ranges import Ranges
from widemargin.exchange.libsvm.reader import ESTIMATORS
from widemargin.io.atomic import StrPath, replacing, write_text
from widemargin.preparation import Preparation
from widemargin.preparation.kept import Kept
from widemargin.preparation.numbers import Numbers, Points
from widemargin.preparation.sparse_rows import SparseRows, SparseScaling
from widemargin.preparation.spectra import Spectra
from widemargin.preparation.table import Table, numbered
from widemargin.svm.model import libsvm_sign
from widemargin.text import joined, listed


def export(fitted: Any, path: StrPath) -> tuple[Path | None, list[str]]:
    """Write a `Model` or an estimator as LIBSVM's, or say why it cannot be.

    Returns the range file, if the model needs one, and what the user must know to apply them.
    """
    model, range_file = as_model(fitted), Path(f"{path}.range")
    model.target.require_one("LIBSVM's format")
    _check_expressible(svm := model.shifted_svm)
    if model.cutoff and model.cutoff.rule and not model.cutoff.is_for_outliers:
        raise _inexpressible("a threshold")
    base = 0 if model.layout and model.layout.index_base == 0 else 1
    notes: list[str] = []
    ranges = _ranges(model.preparation, base, notes)
    labels = _labels(svm.classes_, notes) if hasattr(svm, "classes_") else []
    with replacing(path) as file:  # so a failure of either leaves both as they were
        file.write(text_of(_as_libsvms(svm, labels, base)).encode())
        file.flush()
        if ranges:
            write_text(range_file, ranges)
    if not ranges and range_file.exists():
        notes.append(f"this model takes unscaled data; {range_file} belongs to another")
    return range_file if ranges else None, notes


def _as_libsvms(svm: Any, labels: list[int], base: int) -> LibsvmModel:
    """`labels` stand for the classes, in the order of `svm.classes_`."""
    if svm.kernel == "precomputed":
        vectors = serial_numbers(svm.support_ + base)
    else:
        vectors = Features.of(sparse.csr_matrix(svm.support_vectors_).sorted_indices())
        vectors = vectors._replace(indices=vectors.indices + base)
    sign = libsvm_sign(svm)
    return LibsvmModel(
        next(name for name, kind in ESTIMATORS.items() if kind is type(svm)),
        Kernel(svm.kernel, svm.gamma_, svm.coef0, svm.degree),
        vectors,
        sign * dense(svm.dual_coef_),
        -sign * svm.intercept_,
        svm.n_support_,
        np.array(labels),
        *(getattr(svm, f"{name}_", NONE) for name in PROBABILITIES),
    )


def _check_expressible(svm: Any) -> None:
    if type(svm) not in ESTIMATORS.values():
        kind = "learnt" if hasattr(svm, "members_") else "series"
        raise _inexpressible(f"the {kind} kernel; train with --kernel rbf")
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
            case Table(encoders=[Numbers(columns, _, centre, spread) as e]) if type(e) is Numbers:
                if preparation.scaling_ != "none" or np.isinf(spread).any():
                    scaling = np.arange(len(columns)) + base, centre, spread
                if columns != numbered(len(columns)):
                    notes.append(
                        f"features 1 to {len(columns)} are, in order: {listed(columns, 20)}"
                    )
            case Table(encoders=encoders):
                others = [e for e in encoders if type(e) is not Numbers]
                kinds = joined(list(dict.fromkeys(e.holds for e in others)))
                raise _inexpressible(f"{kinds}, as in {listed([e.columns[0] for e in others])}")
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
    return Ranges((-1, 1), indices, centre - half_width, centre + half_width).text()
