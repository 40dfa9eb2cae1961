"""An SVM with a kernel of fixed form, and a search for whichever parameters are left open."""

import warnings
from collections.abc import Mapping
from copy import copy
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from widemargin.engine.conformal import by_class
from widemargin.engine.folds import FOLDS
from widemargin.engine.kernels import NAMES
from widemargin.methods.base import (
    Job,
    Method,
    configured,
    fit_job,
    fit_search,
    search_summary,
    settings_in_words,
)
from widemargin.options import Options
from widemargin.options.catalogue import Parameters
from widemargin.preparation.kept import taken
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from widemargin.svm.base import BaseSVM
from widemargin.targets import Target
from widemargin.targets.novelty import SHARE_OF_OUTLIERS
from widemargin.text import listed, option
from widemargin.tuning import TunedSVC, TunedSVR
from widemargin.tuning.base import BaseSearch

_WITH_NU = {"classifier": NuSVC, "regressor": NuSVR, "outlier_detector": OneClassSVM}
_SEARCHES = {"classifier": TunedSVC, "regressor": TunedSVR}
_GRIDS = {"C": "Cs", "gamma": "gammas", "epsilon": "epsilons"}
_KERNEL_PARAMETERS = {
    "linear": [],
    "precomputed": [],
    "poly": ["gamma", "degree", "coef0"],
    "sigmoid": ["gamma", "coef0"],
}


class KernelSVM(Method):
    name, title = "svm", "Kernel SVM"
    kernels = tuple(name for name in NAMES if name != "precomputed")
    estimators: ClassVar[Mapping[str, type]] = {
        "classifier": SVC,
        "regressor": SVR,
        "outlier_detector": OneClassSVM,
    }
    refits, enough_held_out = FOLDS, 500
    values_grow_with_rows = True

    def estimator(self, target: Target, options: Options) -> Any:
        estimator = (
            _WITH_NU[target.estimator_type]() if options.nu else super().estimator(target, options)
        )
        if isinstance(estimator, OneClassSVM):
            estimator.set_params(nu=SHARE_OF_OUTLIERS)
        return estimator

    def check(self, target: Target, options: Options) -> None:
        if len(options.kernel) > 1 and target.estimator_type not in _SEARCHES:
            raise ValueError(f"a {target.task} model has no labels to search with: give one kernel")
        super().check(target, options)
        used = _parameters_of(options.kernel)
        for name in options.given(Parameters):
            if name in ("gamma", "degree", "coef0") and name not in used:
                message = f"{option(name)} has no effect on the {listed(options.kernel)} kernel"
                warnings.warn(message, stacklevel=2)

    def idle_options(self, target: Target, options: Options) -> str | None:
        return None if target.estimator_type in _SEARCHES else super().idle_options(target, options)

    def left_open(self, target: Target, options: Options) -> list[str]:
        if target.estimator_type not in _SEARCHES:
            return []
        unused = {"gamma"} - _parameters_of(options.kernel)
        own = self.estimator(target, options).get_params().keys() - unused
        left_open = [name for name in _GRIDS if name in own and getattr(options, name) is None]
        return [*left_open, "kernel"] if len(options.kernel) > 1 else left_open

    def fit(self, job: Job) -> Any:
        target, options = job.target, job.options
        estimator = configured(self.estimator(target, options), job)
        left_open = self.left_open(target, options)
        if not (left_open or _wants_a_score(job)):
            return fit_job(estimator, job)

        search = configured(
            _SEARCHES[target.estimator_type](cv=job.splitter.for_search(job.samples)), job
        )
        for name, value in options.given(Parameters).items():
            if name in _GRIDS:
                search.set_params(**{_GRIDS[name]: [value]})
        fit_search(search, job, advice=f" (a larger {option('cache_size')} allows more)")
        if not options.nu:
            return search

        # The nu and C formulations have the same solutions, so they suit the same kernel.
        job.notes.add(f"{listed(left_open)} came from a search with the C formulation")
        best = search.best_estimator_.get_params()
        return fit_job(estimator.set_params(**{name: best[name] for name in left_open}), job)

    def made(self, svm: Any) -> bool:
        """Scikit-learn's own count too."""
        return isinstance(svm, BaseSVM) or hasattr(svm, "support_vectors_")

    def can_refit(self, svm: Any) -> bool:
        """LIBSVM's files record neither C nor the number of rows."""
        return svm.shape_fit_[0] > 0

    def unfitted(self, svm: Any, seconds: float | None = None) -> Any:
        estimator = super().unfitted(svm, seconds)
        if hasattr(estimator, "decision_function_shape"):  # sigmoids change no decision value
            estimator.set_params(probability=False, decision_function_shape="ovr")
        return estimator

    def class_values(self, estimator: Any, X: Any) -> np.ndarray:
        """Decision values, since the kernel is the same in every fit."""
        if getattr(estimator, "decision_function_shape", None) == "ovo":
            estimator = copy(estimator).set_params(decision_function_shape="ovr")
        return by_class(estimator.decision_function(X))

    def count_vectors(self, svm: Any) -> int | None:
        """A linear model that was saved as its weights no longer knows."""
        is_weights = isinstance(svm, BaseSVM) and svm._holds_only_weights()
        return None if is_weights else super().count_vectors(svm)

    def count_comparisons(self, svm: Any) -> int | None:
        return super().count_vectors(svm)

    def feature_weights(self, svm: Any, features: np.ndarray) -> np.ndarray:
        """On wide data, most kernels resemble the linear one."""
        vectors = taken(svm.support_vectors_, features)
        return np.ravel(abs(sparse.csr_matrix(svm.dual_coef_) @ vectors).sum(axis=0))

    def parameters(self, svm: Any) -> dict[str, Any]:
        values = svm.get_params() | {"gamma": svm.gamma_}
        costs = ["C", "nu", "epsilon"] if self.can_refit(svm) else []
        names = ["kernel", *costs, *_KERNEL_PARAMETERS.get(svm.kernel, ["gamma"])]
        usual = type(svm)().get_params()
        for name in "loss", "multi_class", "class_weight":
            if values.get(name) != usual.get(name):
                names.append(name)
        return {name: values[name] for name in names if name in values}

    def search(self, estimator: Any) -> dict[str, Any] | None:
        if not isinstance(estimator, BaseSearch):
            return None
        return search_summary(estimator, len(estimator.cv_results_["params"]))

    def chosen(self, estimator: Any) -> dict[str, Any]:
        return estimator.best_params_ if isinstance(estimator, BaseSearch) else {}

    def settings(self, options: Options, chosen: list[dict[str, Any]]) -> tuple[bool, str]:
        kernel = f"{listed(options.kernel)} kernel"
        return settings_in_words(f"the {kernel}", chosen, prefix=f"{kernel}, ")


def _parameters_of(kernels: list[str]) -> set[str]:
    return {name for kernel in kernels for name in _KERNEL_PARAMETERS.get(kernel, ["gamma"])}


def _wants_a_score(job: Job) -> bool:
    """These options ask for a cross-validated score, which a search of one setting gives."""
    options = job.options
    asked = options.metric or job.splitter.search_folds or job.splitter.has_own_groups
    return bool(asked) and job.target.estimator_type in _SEARCHES and not options.nu
