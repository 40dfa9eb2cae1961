"""`from_sklearn` and `to_sklearn`: what each converts, and what it refuses."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import scipy.sparse as sp
import sklearn
from sklearn.base import is_classifier

from widemargin.auto import AutoSVC, AutoSVR
from widemargin.exchange.libsvm.model_file import KERNELS
from widemargin.exchange.scikit_learn.agreement import require_agreement
from widemargin.exchange.scikit_learn.attributes import OURS, THEIRS, as_ours, as_theirs, is_fitted
from widemargin.exchange.scikit_learn.nesting import with_parts_exchanged
from widemargin.model import Model, unwrapped
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.svm.classification import wants_probability
from widemargin.tuning.base import BaseSearch

_WITHOUT_COUNTERPART = {
    (AutoSVC, AutoSVR): "the learnt kernel; train with kernel='rbf' (--kernel rbf)",
    (SeriesSVC, SeriesSVR): "the series kernel",
    (Model,): "a Model's preparation of its input; its `svm` converts, and takes prepared rows",
}


def from_sklearn(model: Any) -> Any:
    """A copy of a model, with our SVMs in place of scikit-learn's. Nothing is fitted again.

    Each fitted SVM is checked against its original, on its support vectors.

    Parameters
    ----------
    model : estimator
        scikit-learn's `SVC`, `NuSVC`, `SVR`, `NuSVR` or `OneClassSVM`, fitted or not; or whatever
        holds them, such as a pipeline, a search or an ensemble. It is left as it was.

    Raises
    ------
    ValueError
        If the model holds no such SVM, or one that ours would not predict the same as.

    Examples
    --------
    >>> import sklearn.svm
    >>> model = from_sklearn(sklearn.svm.SVC().fit([[0], [1]], ["no", "yes"]))
    >>> type(model).__module__, model.predict([[0.9]]).tolist()
    ('widemargin.svm.classifiers', ['yes'])
    """

    def exchange(svms: list[Any]) -> list[Any]:
        _require_some(svms, model)
        return [_from_theirs(svm) for svm in svms]

    return with_parts_exchanged(model, (*OURS, *THEIRS), exchange)


def to_sklearn(model: Any) -> Any:
    """A copy of a model, with scikit-learn's SVMs in place of ours. Nothing is fitted again.

    Tools that look for scikit-learn's classes take the copy, and its pickle loads without
    widemargin. Each fitted SVM is checked against its original, on its support vectors.

    Parameters
    ----------
    model : estimator
        `SVC`, `NuSVC`, `SVR`, `NuSVR` or `OneClassSVM`, fitted or not; a fitted `TunedSVC` or
        `TunedSVR`, which becomes the SVM that it chose; or whatever holds them, such as a pipeline,
        a search or an ensemble. It is left as it was.

    Raises
    ------
    ValueError
        If the model holds no such SVM, or one that scikit-learn cannot express.

    Examples
    --------
    >>> from widemargin import SVC
    >>> model = to_sklearn(SVC().fit([[0], [1]], ["no", "yes"]))
    >>> type(model).__module__, model.predict([[0.9]]).tolist()
    ('sklearn.svm._classes', ['yes'])
    """

    def exchange(parts: list[Any]) -> list[Any]:
        _require_some(svms := [_svm_of(part) for part in parts], model)
        converted = [_from_ours(svm) for svm in svms]
        for loss in {svm.loss for svm in svms if "squared" in getattr(svm, "loss", "")}:
            if not any(map(is_fitted, svms)):
                raise _inexpressible(f"a fit with loss={loss!r}; fit first, and then convert")
            warnings.warn(
                f"scikit-learn has no loss={loss!r}: the copy predicts the same, but fitting it "
                "again would give another model",
                stacklevel=4,
            )
        return converted

    kinds = *OURS, *THEIRS, BaseSearch, *sum(_WITHOUT_COUNTERPART, ())
    return with_parts_exchanged(model, kinds, exchange)


def _from_theirs(svm: Any) -> Any:
    if isinstance(svm, tuple(THEIRS)):
        return deepcopy(svm)
    _refuse_subclass(svm)
    if is_fitted(svm) and is_classifier(svm) and len(svm.n_support_) != len(svm.classes_):
        raise ValueError(
            f"cannot convert this {type(svm).__name__}: its weights left out a whole class, and "
            "scikit-learn then mixes up the labels of the others. Fit it without that class's rows"
        )
    return _checked(svm, as_ours)


def _from_ours(svm: Any) -> Any:
    if isinstance(svm, tuple(OURS)):
        return deepcopy(svm)
    _refuse_subclass(svm)
    if not (callable(svm.kernel) or svm.kernel in KERNELS.values()):
        raise _inexpressible(f"the {svm.kernel} kernel")
    if is_classifier(svm):
        if svm.multi_class == "ovr" and not (is_fitted(svm) and len(svm.classes_) == 2):
            raise _inexpressible(
                "multi_class='ovr' in one SVM; its OneVsRestClassifier around ours converts"
            )
        if wants_probability(svm) and "probability" not in THEIRS[type(svm)]().get_params():
            raise _inexpressible(f"probability=True, in its release {sklearn.__version__}")
    vectors: Any = getattr(svm, "support_vectors_", None)
    if sp.issparse(vectors) and max(vectors.nnz, *vectors.shape) >= 2**31:
        raise _inexpressible("sparse rows that need 64-bit indices")
    return _checked(svm, as_theirs)


def _svm_of(part: Any) -> Any:
    part = unwrapped(part)
    if isinstance(part, Model):  # whose `svm` may not convert either
        _svm_of(part.estimator)
    for kinds, what in _WITHOUT_COUNTERPART.items():
        if isinstance(part, kinds):
            raise _inexpressible(what)
    if not isinstance(part, BaseSearch):
        return part
    if not hasattr(part, "best_estimator_"):
        raise _inexpressible(f"the search of a {type(part).__name__} that is not fitted")
    return part.best_estimator_


def _checked(svm: Any, convert: Callable[[Any], Any]) -> Any:
    try:
        other = convert(svm)
        if is_fitted(svm):
            require_agreement(*((svm, other) if type(svm) in THEIRS else (other, svm)))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"It may have been edited, or not suit scikit-learn {sklearn.__version__}"
        if getattr(svm, "fit_status_", 0):
            cause = "Its fit gave a ConvergenceWarning, and its values may be rounding noise"
        elif callable(svm.kernel):
            cause = "Its kernel must work on the support vectors alone, as either argument"
        raise ValueError(
            f"cannot convert this {type(svm).__name__}: the check of the copy against the "
            f"original failed ({error}). {cause}"
        ) from error
    return other


def _refuse_subclass(svm: Any) -> None:
    if (kind := type(svm)) not in {*OURS, *THEIRS}:
        raise ValueError(
            f"cannot convert a {kind.__module__}.{kind.__name__}: it is a subclass, and its own "
            "methods would be lost"
        )


def _require_some(svms: list[Any], model: Any) -> None:
    if not svms:
        what = f"the class {model.__name__}" if isinstance(model, type) else None
        raise ValueError(
            f"nothing to convert: {what or f'this {type(model).__name__}'} is not, and does not "
            "hold, an instance of SVC, NuSVC, SVR, NuSVR or OneClassSVM"
        )


def _inexpressible(what: str) -> ValueError:
    return ValueError(f"scikit-learn cannot express {what}")
