"""`compress`: the same functions on fewer vectors, and what that lost."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from widemargin import progress
from widemargin.auto.compression import reduced_members, vectors_by_member
from widemargin.auto.estimators import BaseAuto
from widemargin.commands.inputs import about, is_path, model_from, rows_for_model
from widemargin.engine.conformal import Errors
from widemargin.io import Dataset
from widemargin.model import Model, unwrapped
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.options.catalogue import CompressOptions
from widemargin.options.declaration import with_options
from widemargin.preparation.tally import Tally
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.structured.estimators import BaseStructured
from widemargin.svm.base import BaseSVM
from widemargin.svm.compression import Compression, reduced
from widemargin.svm.validation import canonical
from widemargin.text import counted, option
from widemargin.threads import one_thread_for_blas
from widemargin.tuning.base import BaseSearch

# One row in so many is held out, up to so many rows.
_ONE_IN, _MOST_HELD_OUT = 10, 5000
# The refit takes at most so many of the others, or so many for each vector if that is more.
_MOST_ROWS, _ROWS_FOR_A_VECTOR = 20_000, 20
# Fewer held-out rows say too little about the largest changes.
_FEWEST_TO_WIDEN = 100
_MOSTLY = 0.5  # of the rows are training rows


@with_options
def compress(model: Any, X: Any, y: Any = None, **keywords: Unpack[CompressOptions]) -> Any:
    """Refit a model on fewer of its vectors, as `widemargin compress` does.

    Each function is fitted by least squares to its own values, at rows of X and at its vectors.
    A tenth of X is held out, to measure what was lost. The original is left as it was.

    Parameters
    ----------
    model : Model, fitted estimator or path
        Any of widemargin's that keeps vectors, or LIBSVM's.
    X, y
        Rows like those that it will predict, as for `train`. Labels serve only for the scores.
    {options}

    Returns
    -------
    Model or estimator
        A new one of the same kind. What was lost is a Model's `compression`, or an estimator's
        `compression_`. A model with no more than `vectors` comes back as an equal copy.

    Examples
    --------
    >>> from widemargin import SVR
    >>> X = np.random.default_rng(0).uniform(-3, 3, size=(1000, 2))
    >>> small = compress(SVR(epsilon=0).fit(X, np.sin(X).sum(axis=1)), X, vectors=50)
    >>> len(small.support_), small.compression_.rms_change < 0.01
    (50, True)
    """
    options, notes = Options.of(CompressOptions, keywords), Notes.aloud()
    model = unwrapped(model)
    is_bare = not (is_path(model) or isinstance(model, Model))
    if is_bare:
        _require_vectors(model)
    model = model_from(model)
    model.target.require_one("compress")
    _require_vectors(model.estimator)
    if (count := _count_vectors(model.svm)) <= options.vectors:
        notes.add(f"the model has only {counted(count, 'vector')}, and so is left as it is")
        return deepcopy(model.estimator if is_bare else model)

    [data] = rows_for_model(model, X, y, options, model.layout, ())
    notes.add(*data.notes)
    with about(X), progress.shown_in_a_notebook():
        small = _compressed(model, data, options, notes)
    return small.estimator if is_bare else small


def _require_vectors(estimator: Any) -> None:
    svm = estimator._fitted() if isinstance(estimator, BaseSearch) else estimator
    if isinstance(svm, SeriesSVC | SeriesSVR):
        raise ValueError(
            "a series model has no vectors to compress: it predicts from weights, whose size does "
            "not grow with the training rows"
        )
    if isinstance(svm, BaseStructured):
        raise ValueError(
            "the learnt kernel for text, molecules or sequences cannot be compressed: train with "
            f"{option('kernel', 'rbf')} for a model that can"
        )
    if not isinstance(svm, BaseSVM | BaseAuto):
        raise TypeError(
            f"compress takes one of widemargin's models, not a {type(svm).__module__}."
            f"{type(svm).__name__}. from_sklearn converts scikit-learn's SVMs"
        )
    if isinstance(svm, BaseSVM) and svm._has_own_kernel():
        raise ValueError(
            "a model with a precomputed or callable kernel cannot be compressed: that takes a "
            "built-in kernel, and the vectors' own features"
        )


def _count_vectors(svm: Any) -> int:
    return int(vectors_by_member(svm).sum()) if isinstance(svm, BaseAuto) else len(svm.support_)


def _compressed(model: Model, data: Dataset, options: Options, notes: Notes) -> Model:
    if len(data) < 2:
        raise ValueError("too few rows: it takes one to refit on, and one to measure the loss on")
    # The seed's own first shuffle may have chosen the model's vectors, which would all be held out.
    rng, tally = np.random.RandomState([options.seed, 2]), Tally()
    order, held = rng.permutation(len(data)), min(-(-len(data) // _ONE_IN), _MOST_HELD_OUT)
    most = max(_MOST_ROWS, _ROWS_FOR_A_VECTOR * options.vectors)
    test, fitted = data.take(np.sort(order[:held])), data.take(np.sort(order[held:][:most]))
    held_out, rows = model.prepare(test.X, tally), model.prepare(fitted.X, tally)
    notes.add(*tally.notes())
    before = model.predict(held_out)

    reduce: Any = reduced_members if isinstance(model.svm, BaseAuto) else reduced
    with one_thread_for_blas():
        checked = [_checked(part.X, model.svm.n_features_in_) for part in (rows, held_out)]
        svm = reduce(model.svm, *checked, options.vectors, rng)
    small = deepcopy(replace(model), {id(model.svm): svm})  # which leaves out `training`
    after = small.predict(held_out)

    changes = np.abs(after - before) if model.target.region == "interval" else None
    scores = [model.target.scores([(test, answers)]) for answers in (before, after)]
    svm.compression_ = Compression(
        _count_vectors(model.svm),
        _count_vectors(svm),
        held,
        float(np.mean(after != before)) if changes is None else None,
        None if changes is None else float(np.sqrt(np.mean(changes**2))),
        *(each.score if each else None for each in scores),
    )
    small.errors = model.errors and _widened(model.errors, changes)
    notes.add(*_what_no_longer_holds(model, small))
    if model.familiar and model.familiar.share_seen(checked[0]) > _MOSTLY:
        notes.add("these are training rows, which flatter the original: new ones usually lose less")
    return small


def _checked(X: Any, width: int) -> Any:
    """Features that the model never saw are left out, as every vector lacks them."""
    X = canonical(X)[:, :width] if sparse.issparse(X) else X
    return check_array(X, accept_sparse="csr", dtype=np.float64, order="C")


def _widened(errors: Errors, changes: np.ndarray | None) -> Errors:
    """Each quantile of the errors grows by that of the changes, as if the worst came together.

    Without enough changes of a quantity no errors are left, but only how the rows were divided.
    """
    if changes is None or len(changes) < _FEWEST_TO_WIDEN:
        return replace(errors, sizes=np.empty(0), units=0, classes=None, class_units=None)
    levels = np.arange(1, len(errors.sizes) + 1) / max(len(errors.sizes), 1)
    growth = np.quantile(changes, levels, method="higher")
    return replace(errors, sizes=np.sort(errors.sizes) + growth)


def _what_no_longer_holds(model: Model, small: Model) -> Iterator[str]:
    if model.errors and model.errors.units and small.errors:
        if small.errors.units:
            yield "the intervals are widened by the changes in the predictions"
        elif model.target.region == "interval":
            rows = f"{_FEWEST_TO_WIDEN * _ONE_IN:,} rows"
            yield f"the new model gives no intervals: it takes {rows} to tell how far to widen them"
        else:
            yield "the new model gives no sets of classes: their margins were the original's"
    if model.cutoff and (model.cutoff.is_by_rate or model.cutoff.is_for_outliers):
        yield "the cut-off stays where it was, but its rate was measured on the original"
