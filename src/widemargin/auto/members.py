"""The SVMs that a learnt model adds up, each on its own view of the columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from widemargin.auto.losses import CLASS_LOSS, EPSILON, NUMBER_LOSS
from widemargin.auto.scaling import Scaling
from widemargin.auto.stretch import Stretch
from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import for_all_classes
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.svm import SVC, SVR


@dataclass(frozen=True, eq=False)
class Member:
    """`svm` takes `transform(X)`. `design` tells in words how that was learnt."""

    weight: float
    design: str
    svm: SVC | SVR | SeriesSVC | SeriesSVR
    scaling: Scaling | None = None  # None for the series kernel, which takes X as it is
    stretch: Stretch | None = None

    def transform(self, X: Any, scaled: dict[bool, Any] | None = None) -> Any:
        """A model's members that are given the same dict scale X once between them."""
        if self.scaling is None or self.stretch is None:
            return X.toarray() if hasattr(X, "toarray") else X
        scaled = {} if scaled is None else scaled
        if (softened := len(self.scaling.knots) > 0) not in scaled:
            scaled[softened] = self.scaling.apply(X)
        return self.stretch.apply(scaled[softened])


def svm_for(samples: Samples, kernel: Kernel, C: float, n_jobs: int | None) -> SVC | SVR:
    """With squared slack, C has no units."""
    shared: dict[str, Any] = {"kernel": kernel.name, "gamma": kernel.gamma, "n_jobs": n_jobs}
    if samples.classes is not None:
        return SVC(C=C, loss=CLASS_LOSS, multi_class="ovr", **shared)
    unit = spread_of(samples.y, samples.weights)
    return SVR(C=C, loss=NUMBER_LOSS, epsilon=EPSILON * unit, tol=1e-3 * max(unit, 1), **shared)


def series_svm_for(samples: Samples, seed: int, n_jobs: int | None) -> SeriesSVC | SeriesSVR:
    kind = SeriesSVR if samples.classes is None else SeriesSVC
    return kind(random_state=seed, n_jobs=n_jobs)


def values_of(svm: Any, X: Any, classes: np.ndarray | None) -> np.ndarray:
    """A column for each function that a model of all these classes would have."""
    if classes is None:
        return svm.predict(X)[:, None]
    values = svm.decision_function(X).reshape(X.shape[0], -1)
    return for_all_classes(values, np.searchsorted(classes, svm.classes_), len(classes))
