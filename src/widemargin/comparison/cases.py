"""Labelled cases, however the caller holds them, and their division into folds."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from widemargin.io import Dataset, Layout
from widemargin.preparation import infer_task
from widemargin.preparation.notes import counted, listed
from widemargin.preparation.table import numbered
from widemargin.preparation.target import as_classes
from widemargin.series.cases import is_list_of_series

_MOST_ROWS_FOR_TEN_FOLDS = 1000


def as_dataset(data: Any, y: Any) -> Dataset:
    """What `read` returned, or else X and y in the same form."""
    if isinstance(data, Dataset):
        if y is not None:
            raise ValueError("a Dataset holds its own labels; give a test set as test=...")
        return data
    if y is None:
        raise ValueError("expected a Dataset from `read`, or X and its labels y")
    if sparse.issparse(data):
        X = data.tocsr()
    elif _are_texts(data):
        X = pd.DataFrame({"text": list(data)})
    elif is_list_of_series(data) and len({np.shape(case) for case in data}) > 1:
        X = [np.asarray(case, dtype=float) for case in data]
    elif isinstance(data, pd.DataFrame):
        X = data
    else:
        X = np.asarray(list(data) if is_list_of_series(data) else data)
        if X.dtype.kind == "U" and X.ndim == 2:  # beside text, NumPy makes text of numbers
            X = pd.DataFrame(list(data), columns=numbered(X.shape[1]))
    is_series = isinstance(X, list) or X.ndim == 3
    if not is_series and X.ndim != 2:
        raise ValueError(f"X must have rows and columns, but it is {X.ndim}-dimensional")
    if np.shape(y)[1:] == (1,):
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.ravel(y)
    declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    layout = Layout("array", is_series=is_series)
    dataset = Dataset(X, np.asarray(y), layout, task="classification" if declared else None)
    if np.shape(y) != (len(dataset),):
        raise ValueError(f"y must hold one label for each of the {len(dataset)} cases")
    return dataset


def _are_texts(data: Any) -> bool:
    is_flat = isinstance(data, list | tuple) or getattr(data, "ndim", None) == 1
    return is_flat and any(isinstance(case, str) for case in data)


def labelled(data: Dataset, groups: Any, notes: list[str]) -> Dataset:
    """The rows that have a label, with classes as whole numbers or strings, and groups as codes."""
    if data.y is None or (missing := pd.isna(data.y)).all():
        raise ValueError("the data has no labels")
    if groups is not None and np.shape(groups) != (len(data),):
        raise ValueError(f"groups must hold one value for each of the {len(data)} cases")
    if data.weights is not None and np.ptp(data.weights):
        notes.append("the rows' weights are not used, as not every classifier takes them")
    data = replace(data, groups=None if groups is None else np.asarray(groups))
    if missing.any():
        notes.append(f"dropped {counted(missing.sum(), 'row')} with no label")
        data = data.take(~missing)
    if data.groups is not None:
        groups = pd.factorize(data.groups, use_na_sentinel=False)[0]
    y = pd.Series(data.y).infer_objects().to_numpy()  # numbers beside a None came as objects
    task = data.task or infer_task(y)
    return replace(data, y=as_classes(y, data.labels), groups=groups, task=task)


def classes_of(cases: Dataset) -> np.ndarray:
    """The class of each of the cases that `labelled` gave."""
    assert cases.y is not None
    return cases.y


def require_classes(data: Dataset) -> None:
    """Refuse a target that is a quantity, or that has nothing to tell apart."""
    target = f"the target {data.target_name!r}" if data.target_name else "the target"
    if data.task == "regression":
        raise ValueError(
            f"compare ranks classifiers, and {target} is a quantity; if its values name classes, "
            "pass them as strings"
        )
    if len(pd.unique(data.y)) < 2:
        raise ValueError(f"{target} has only one class; it takes at least two")


def outer_folds(cases: Dataset, folds: int | None, seed: int, notes: list[str]) -> np.ndarray:
    """The fold that tests each case: shuffled, stratified, and keeping a group together."""
    classes, codes, sizes = np.unique(classes_of(cases), return_inverse=True, return_counts=True)
    most = sizes.max() if cases.groups is None else min(sizes.max(), cases.groups.max() + 1)
    if np.sum(sizes > 1) < 2 or most < 2:
        raise ValueError(
            "too few rows to cross-validate: it takes two classes with two rows each"
            + ("" if cases.groups is None else ", in at least two groups")
        )
    if folds is None:
        folds = min(most, 10 if len(codes) <= _MOST_ROWS_FOR_TEN_FOLDS else 5)
    elif not (isinstance(folds, int | np.integer) and 2 <= folds <= most):
        raise ValueError(f"folds must be a whole number from 2 to {most} here, not {folds!r}")
    if lone := list(classes[sizes == 1]):
        notes.append(f"a class of one row is never both learnt and tested: {listed(lone)}")

    splitter = StratifiedKFold if cases.groups is None else StratifiedGroupKFold
    fold = np.empty(len(codes), dtype=int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = splitter(folds, shuffle=True, random_state=seed).split(codes, codes, cases.groups)
        for number, (_, rows) in enumerate(splits):
            fold[rows] = number
    _, fold = np.unique(fold, return_inverse=True)  # groups can leave a fold empty
    if any(len(np.unique(codes[fold != number])) < 2 for number in range(fold.max() + 1)):
        raise ValueError("holding out a group leaves only one class to learn from")
    return fold
