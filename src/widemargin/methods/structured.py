"""The learnt kernel for tables with text, molecules or sequences."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from widemargin.io import Dataset, Layout
from widemargin.methods.auto import LearntKernel
from widemargin.methods.base import (
    Job,
    Method,
    configured,
    fit_search,
    nominal_columns,
    search_summary,
)
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.preparation.columns import named_table
from widemargin.preparation.encoder import Encoder
from widemargin.preparation.table import Table, structured_columns
from widemargin.structured.distances import Component
from widemargin.structured.estimators import StructuredJointSVM, StructuredSVC, StructuredSVR
from widemargin.targets import Target
from widemargin.text import joined


class StructuredKernel(LearntKernel):
    kernels = ("structured",)
    estimators: ClassVar[Mapping[str, type]] = {
        "classifier": StructuredSVC,
        "regressor": StructuredSVR,
    }
    joint_estimator = StructuredJointSVM
    ignores_units = False

    def check(self, target: Target, options: Options) -> None:
        if self.estimators.get(target.estimator_type) is StructuredSVC:
            options = options.replace(probability=False)
        Method.check(self, target, options)

    def obstacle(self, data: Dataset, preparation: Preparation) -> str | None:
        return None

    def fit(self, job: Job) -> Any:
        job.splitter.for_search(job.samples)  # which refuses rows that make no folds
        assert job.preparation.table
        components, ordinary = _components_and_the_rest(job.preparation.table)
        estimator = configured(self.estimator(job.target, job.options), job).set_params(
            components=components, ordinary=ordinary, forward=job.splitter.in_time_order
        )
        return fit_search(estimator, job)

    def layout(self, svm: Any) -> Layout:
        return Layout("libsvm", n_features=svm.n_features_in_)

    def match_scale(self, refitted: Any, svm: Any, X: Any) -> None:
        """There is no blend of two molecules to compare the fits on."""

    def count_comparisons(self, svm: Any) -> int:
        own = len(svm.machine_.support) if svm.machine_ else 0
        return own + super().count_comparisons(svm)

    def feature_weights(self, svm: Any, features: np.ndarray) -> Any:
        return None

    def parameters(self, svm: Any) -> dict[str, Any]:
        parameters = super().parameters(svm)
        if svm.machine_:
            names = dict.fromkeys(component.name for component in svm.machine_.components)
            parameters |= {"compares": joined(list(names)), "C": svm.machine_.C}
        return parameters

    def search(self, estimator: Any) -> dict[str, Any]:
        if estimator.members_:
            return super().search(estimator)
        summary = search_summary(estimator, estimator.n_candidates_)
        return summary | {"metric": _loss_of_the_machine(estimator)}

    def details(self, estimator: Any, preparation: Preparation, layout: Layout) -> dict[str, Any]:
        return {}

    def settings(self, options: Options, chosen: list[dict[str, Any]]) -> tuple[bool, str]:
        return True, "learnt: the kernels, their weights and C"

    def left_open(self, target: Target, options: Options) -> list[str]:
        return ["kernels", "C"]

    def aim(self, target: Target, options: Options, svm: Any) -> str:
        if svm.members_:
            return super().aim(target, options, svm)
        return f"the least {_loss_of_the_machine(svm)}"


def structured_in(data: Dataset, ignore: Collection[str] = ()) -> dict[str, type[Encoder]]:
    """The columns of text, molecules or sequences, each with its kind."""
    if not isinstance(data.X, pd.DataFrame):
        return {}
    return structured_columns(named_table(data), nominal_columns(data), ignore)


def _loss_of_the_machine(estimator: Any) -> str:
    return "squared hinge loss" if isinstance(estimator, StructuredSVC) else "squared loss"


def _components_and_the_rest(table: Table) -> tuple[list[Component], list[tuple[int, int]]]:
    """The candidate kernels of the columns that have them, and the others' runs of features."""
    components: list[Component] = []
    spans: list[tuple[int, int]] = []
    for encoder, start, stop in table.spans:
        components += [component.after(start) for component in encoder.components]
        if not encoder.components:
            follows = spans and spans[-1][1] == start
            spans.append((spans.pop()[0] if follows else start, stop))
    return components, spans
