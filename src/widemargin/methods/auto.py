"""A sum of SVMs whose kernels are learnt from the table."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.auto import AutoSVC, AutoSVR
from widemargin.auto.joint import JointSVM
from widemargin.auto.tall.patchwork import Patchwork
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.samples import Samples
from widemargin.engine.sparse import dense
from widemargin.io import Dataset, Layout
from widemargin.methods.base import (
    Job,
    Method,
    configured,
    fit_search,
    log_odds,
    search_summary,
    table_layout,
    tuned_for,
)
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.preparation.sources import Sources
from widemargin.preparation.spectra import bands_among, positions_of
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.series.spectra import is_spectrum
from widemargin.targets import Target
from widemargin.text import option

_MOST_COLUMNS_LISTED, _ROWS_TO_BLEND = 20, 200
# Among more columns, indicators of gaps would add more noise than they could explain.
_MOST_COLUMNS_WITH_GAPS = 300
# A model holds a number for each column of sparse rows, whether or not it occurs.
_MOST_EMPTY_COLUMNS = 2**22
_LARGEST_VALUE = 1e150
# A member scales and stretches each row, which costs as much as so many kernel values.
_PRICE_OF_A_VIEW = 600


class LearntKernel(Method):
    name, title = "auto_svm", "Learnt-kernel SVM"
    kernels = ("auto",)
    estimators: ClassVar[Mapping[str, type]] = {"classifier": AutoSVC, "regressor": AutoSVR}
    joint_estimator: ClassVar[type] = JointSVM
    own_tuning = "The learnt-kernel SVM chose its own kernels."
    ignores_units = is_calibrated = True

    def check(self, target: Target, options: Options) -> None:
        """Its classifier always has probabilities, so asking for them is no mistake."""
        if self.estimators.get(target.estimator_type) is AutoSVC:
            options = options.replace(probability=False)
        super().check(target, options)

    def idle_options(self, target: Target, options: Options) -> str | None:
        if options.folds:
            return f"{option('folds')} has no effect: the learnt kernel makes its own"
        return None

    def preparation(self, data: Dataset, options: Options) -> Preparation:
        is_narrow = not data.is_series and data.X.shape[1] <= _MOST_COLUMNS_WITH_GAPS
        return super().preparation(data, options).set_params(gaps=is_narrow)

    def obstacle(self, data: Dataset, preparation: Preparation) -> str | None:
        X = preparation.transform(data.X)
        if sparse.issparse(X) and X.shape[1] > max(_MOST_EMPTY_COLUMNS, X.nnz):
            return f"the {X.shape[1]:,} features are too many to weigh"
        low, high = dense(X.min(axis=0)), dense(X.max(axis=0))
        if np.array_equal(low, high):
            return "every column is constant"
        if max(-low.min(), high.max()) > _LARGEST_VALUE:
            return "some values are too large to square"
        return None

    def fit(self, job: Job) -> Any:
        job.splitter.for_search(job.samples)  # which refuses rows that make no folds
        estimator = configured(self.estimator(job.target, job.options), job)
        ordered, forward = _has_a_spectrum(job) or None, job.splitter.in_time_order
        return fit_search(estimator.set_params(ordered=ordered, forward=forward), job)

    def layout(self, svm: Any) -> Layout:
        first = svm.members_[0].svm
        is_sparse = not _is_series(first) and sparse.issparse(first.support_vectors_)
        return table_layout(svm, is_sparse)

    def match_scale(self, refitted: Any, svm: Any, X: Any) -> None:
        """A fit to fewer rows is rightly less sure, but its errors are to stand for the model's.

        The two are compared on blends of many rows, which neither has learnt.
        """
        if isinstance(svm, AutoSVC):
            X = X[:: X.shape[0] // _ROWS_TO_BLEND + 1]
            shares = np.random.RandomState(0).normal(size=(_ROWS_TO_BLEND, X.shape[0]))
            shares -= shares.mean(axis=1, keepdims=True)
            shares = shares / np.sqrt(X.shape[0]) + 1 / X.shape[0]
            blends = (sparse.csr_array(shares) if sparse.issparse(X) else shares) @ X
            wanted, own = (self.class_values(each, blends).std() for each in (svm, refitted))
            refitted.sharpness_ *= wanted / own if wanted and own else 1

    def own_held_out(self, estimator: Any, samples: Samples) -> HeldOut | None:
        rows = np.flatnonzero(pd.DataFrame(estimator.cv_predictions_).notna().all(axis=1))
        values = estimator.cv_predictions_[rows]
        if samples.classes is not None and not values.any(axis=0).all():
            return None
        values = values if samples.classes is None else log_odds(values)
        return HeldOut(rows, np.zeros_like(rows), values)

    def count_comparisons(self, svm: Any) -> int:
        """Each member has a kernel of its own, and a row meets only one of its patches."""
        machines = [member.svm for member in svm.members_]
        vectors = sum(len(m.patches[0].support if _is_tall(m) else m.support_) for m in machines)
        return vectors + _PRICE_OF_A_VIEW * len(machines)

    def feature_weights(self, svm: Any, features: np.ndarray) -> np.ndarray:
        return svm.feature_importances_[features]

    def parameters(self, svm: Any) -> dict[str, Any]:
        weights = svm.get_params().get("class_weight")
        return {"kernel": "auto"} | ({} if weights is None else {"class_weight": weights})

    def search(self, estimator: Any) -> dict[str, Any]:
        summary = search_summary(estimator, estimator.n_candidates_)
        if estimator.n_candidates_ > 1:  # the score of a lone one is told, by the usual metric
            summary["metric"] = summary["metric"] or _loss_of(estimator)
        elif isinstance(estimator, JointSVM):
            summary["metric"] = "r2"
        return summary

    def details(self, estimator: Any, preparation: Preparation, layout: Layout) -> dict[str, Any]:
        members = [
            {
                "weight": member.weight,
                "design": member.design,
                "kernel": "series" if _is_series(member.svm) else member.svm.kernel,
                "C": member.svm.C,
                "n_support": len(member.svm.support_),
            }
            for member in estimator.members_
        ]
        importance = _by_column(estimator.feature_importances_, preparation, layout)
        return {"members": members, "importance": importance}

    def settings(self, options: Options, chosen: list[dict[str, Any]]) -> tuple[bool, str]:
        return True, "learnt: the columns' scales and weights, the kernels and C"

    def members_in_words(self, svm: Any) -> str:
        kernels = ["series" if _is_series(m.svm) else m.svm.kernel for m in svm.members_]
        pairs = zip(svm.members_, kernels, strict=True)
        return " + ".join(f"{m.weight:.0%} {kernel} (C = {m.svm.C:.4g})" for m, kernel in pairs)

    def kernel_in_words(self, options: Options) -> str:
        return "a learnt"

    def left_open(self, target: Target, options: Options) -> list[str]:
        return ["kernels", "column weights", "C"]

    def aim(self, target: Target, options: Options, svm: Any) -> str:
        return (not target.names and tuned_for(options)) or f"the least {_loss_of(svm)}"


def _loss_of(estimator: Any) -> str:
    if isinstance(estimator, AutoSVR | JointSVM):
        return "squared loss"
    return "logistic loss" if _is_tall(estimator.members_[0].svm) else "squared hinge loss"


def _is_tall(svm: Any) -> bool:
    return isinstance(svm, Patchwork)


def _is_series(svm: Any) -> bool:
    return isinstance(svm, SeriesSVC | SeriesSVR)


def _has_a_spectrum(job: Job) -> bool:
    """The estimator sees only the values. Here the columns' names can speak too."""
    table, X = job.preparation.table, job.samples.X
    if table is None or sparse.issparse(X):
        return False
    names = table.feature_names if len(table.feature_names) == X.shape[1] else []
    bands = bands_among(names)
    return bool(bands and is_spectrum(X[:, pd.Index(names).isin(bands)], positions_of(bands)))


def _by_column(shares: np.ndarray, preparation: Preparation, layout: Layout) -> dict[str, float]:
    """The columns with the largest shares, where a category's or a text's features count as one."""
    sources = Sources.of(preparation, sparse.csr_array(shares[None]), layout.index_base)
    totals = pd.Series(np.bincount(sources.owners, shares[sources.features]), sources.names)
    largest = totals.nlargest(_MOST_COLUMNS_LISTED)
    return {str(name): float(share) for name, share in largest.items() if share > 0}
