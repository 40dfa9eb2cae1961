"""The machines that a learnt model adds up, each on its own view of the columns."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widemargin.auto.tall.columns import Columns
from widemargin.auto.tall.curves import Curves
from widemargin.auto.tall.patchwork import Patchwork
from widemargin.auto.tall.problems import certificates_of
from widemargin.auto.wide.machines import RidgeMachine
from widemargin.auto.wide.scaling import Scaling
from widemargin.auto.wide.stretch import Stretch
from widemargin.caches import cache_of
from widemargin.device.kernels import FORMULAS
from widemargin.device.rows import DeviceRows
from widemargin.engine.certificate import ProblemCertificate
from widemargin.engine.multiclass import for_all_classes
from widemargin.engine.samples import Samples
from widemargin.engine.sparse import dense, issparse
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.svm import SVC, SVR, certify


@dataclass(frozen=True, eq=False)
class Member:
    """`svm` takes `transform(X)`. `design` tells in words how that was learnt."""

    weight: float
    design: str
    svm: Patchwork | RidgeMachine | SVC | SVR | SeriesSVC | SeriesSVR
    scaling: Columns | Scaling | None = None  # None for the series kernel, which takes X as it is
    stretch: Curves | Stretch | None = None

    def transform(self, X: Any, scaled: dict[int, Any] | None = None) -> Any:
        """A model's members that are given the same dict scale X once between them."""
        if self.scaling is None or self.stretch is None:
            return dense(X)
        scaled = {} if scaled is None else scaled
        if (key := self.scaling.key) not in scaled:
            scaled[key] = self.scaling.apply(X)
        return self.stretch.apply(scaled[key])

    def values(
        self,
        X: Any,
        classes: np.ndarray | None,
        threads: int,
        scaled: dict[int, Any] | None = None,
        device: DeviceRows | None = None,
    ) -> np.ndarray:
        """A column for each function that a model of all these classes would have."""
        rows = self.transform(X, scaled)
        if isinstance(self.svm, Patchwork):
            return self.svm.values(rows, threads, device)
        if isinstance(self.svm, RidgeMachine):
            return self.svm.values(rows, threads)
        if not isinstance(self.svm, (SVC, SVR)) or issparse(rows):
            return values_of(self.svm, rows, classes)
        if device and self.svm.kernel in FORMULAS:
            return values_of(self.svm, device.beside(rows), classes)
        # An estimator looks for edits on every call, which takes longer than one row's values.
        kept = cache_of(self)
        if not kept:
            kept["machine"], _, _ = self.svm._ready_for(rows)
        return _widened(kept["machine"].scores(rows, threads), self.svm, classes)

    def certificates(self, samples: Samples) -> list[ProblemCertificate]:
        """Of the problems that it solved. The samples' weights are its costs."""
        if isinstance(self.svm, Patchwork):
            return certificates_of(self, samples)
        rows = self.transform(samples.X)
        return certify(self.svm, rows, samples.labels, samples.weights).problems

    def with_weight(self, weight: float) -> Self:
        return replace(self, weight=weight)

    def with_shares(self, shares: np.ndarray) -> Self:
        """With a share for each of several targets. Its weight is their mean."""
        assert isinstance(self.svm, Patchwork | RidgeMachine)
        weight = float(shares.mean())
        return replace(self, weight=weight, svm=self.svm.times(shares / weight))

    def tall_parts(self) -> tuple[Columns, Curves, Patchwork]:
        columns, curves, svm = self.scaling, self.stretch, self.svm
        assert isinstance(columns, Columns)
        assert isinstance(curves, Curves)
        assert isinstance(svm, Patchwork)
        return columns, curves, svm


def values_of(svm: Any, X: Any, classes: np.ndarray | None) -> np.ndarray:
    """As `Member.values`, for an estimator."""
    return _widened(svm.predict(X) if classes is None else svm.decision_function(X), svm, classes)


def _widened(scores: np.ndarray, svm: Any, classes: np.ndarray | None) -> np.ndarray:
    """An estimator's scores as columns, with those of any classes that it never saw."""
    values = scores.reshape(len(scores), -1)
    if classes is None or len(svm.classes_) == len(classes):
        return values
    return for_all_classes(values, np.searchsorted(classes, svm.classes_), len(classes))
