"""No labels to learn from: the model tells rows like those of training from outliers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.options import Options
from widemargin.targets.base import Target
from widemargin.targets.cutoff import Cutoff
from widemargin.targets.metrics import is_for_quantities
from widemargin.targets.scores import Batches, Scores
from widemargin.text import option

SHARE_OF_OUTLIERS = 0.1


@dataclass(frozen=True, eq=False)
class Novelty(Target):
    """The answer is 1 for an inlier, and else -1. Labels of just those two serve for scoring."""

    classes: Any = field(default_factory=lambda: np.array([-1, 1]))

    task = "one-class"
    estimator_type = "outlier_detector"
    svm_in_words = "a one-class support vector machine"
    needs_labels = False

    def samples(self, data: Dataset, groups: np.ndarray | None = None) -> Samples:
        return super().samples(data, groups)._replace(y=None)

    def settle(self, options: Options, samples: Samples) -> Options:
        if options.select:
            raise ValueError(f"{option('select')} needs labels, and a one-class model has none")
        if options.metric and is_for_quantities(options.metric):
            raise ValueError(f"{option('metric', options.metric)} is not for {self.task}")
        return super().settle(options, samples)

    def cutoff(self, options: Options) -> Cutoff | None:
        share = options.nu or SHARE_OF_OUTLIERS
        return Cutoff(1, "outliers", share) if share < 1 else None

    def truth(self, data: Dataset) -> np.ndarray:
        """Without such labels, every row is taken for an inlier."""
        return np.asarray(data.y) if self._has_labels(data) else np.ones(len(data), dtype=int)

    def metrics(self, truth: np.ndarray, classes: Any) -> list[str]:
        return super().metrics(truth, classes) if np.ptp(truth) else ["inliers"]

    def baseline(self, train: Dataset, scored: Dataset, classes: Any) -> tuple[Any, Any] | None:
        """The training rows need have no outliers, so the scored ones give the shares."""
        return super().baseline(scored, scored, classes) if np.ptp(self.truth(scored)) else None

    def scores(self, batches: Batches) -> Scores:
        rows, outliers, correct, all_labelled = 0, 0, 0, True
        for data, predicted in batches:
            rows += len(data)
            outliers += int(np.sum(predicted < 0))
            correct += int(np.sum(predicted == self.truth(data)))
            all_labelled &= self._has_labels(data)
        facts = {"outliers": f"{outliers / rows:.2%} ({outliers:,} of {rows:,})"}
        accuracy = correct / rows if all_labelled else None
        if accuracy is not None:
            facts["accuracy"] = f"{accuracy:.2%}"
        return Scores(rows, accuracy, facts, {"outliers": outliers})

    def _has_labels(self, data: Dataset) -> bool:
        return data.y is not None and bool(np.isin(data.y, self.classes).all())
