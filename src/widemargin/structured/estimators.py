"""The learnt kernel, for rows that hold text, molecules or sequences.

One machine compares the rows by those columns. If there are ordinary columns too, its held-out
values and the most telling terms join them, and the members of `AutoSVC` learn from them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from widemargin import progress
from widemargin.auto.estimators import AutoSVC, AutoSVR, BaseAuto
from widemargin.auto.joint import JointSVM
from widemargin.auto.learning import Learnt, Wishes, learn
from widemargin.auto.wide.family import WideFamily
from widemargin.deadline import Deadline
from widemargin.engine.certificate import Certificate
from widemargin.engine.multiclass import OneVsRest
from widemargin.engine.relevance import variances
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of
from widemargin.structured.distances import NEARLY_LINEAR, Component, Distance
from widemargin.structured.learning import Setup, choose_kernel, fit_machine
from widemargin.structured.machines import StructuredMachine
from widemargin.structured.telling import telling_features
from widemargin.svm import validation
from widemargin.threads import one_thread_for_blas, thread_count

OTHER_COLUMNS = "the other columns"
_MOST_DENSE_FEATURES = 1000
_LEAST_SECONDS, _LEAST_VARIANCE = 1e-3, 1e-12


@dataclass(kw_only=True, eq=False, repr=False)
class BaseStructured(BaseAuto):
    """`components` are the candidate kernels, and `ordinary` the other columns' features.

    `machine_` is None if it would add nothing, and `members_` is empty without other columns.
    The members take those columns, then the features `telling_`, then the machine's values,
    for which they learnt from the held-out `fold_values_`.
    """

    components: Sequence[Component] = ()
    ordinary: Sequence[tuple[int, int]] = ()  # each a start and a stop

    machine_: StructuredMachine | None = field(init=False)
    telling_: np.ndarray = field(init=False)
    fold_values_: np.ndarray | None = field(init=False)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As for `AutoSVC`, on rows from the `Preparation` that gave the components."""
        with validation.all_or_nothing(self), one_thread_for_blas():
            X = validation.check_rows(self, X, reset=True, threads=thread_count(self.n_jobs))
            X = sparse.csr_matrix(X)
            samples = validation.check_samples(self, X, y, sample_weight, groups)
            self._begin(samples)
            is_weighted = sample_weight is not None
            learnt = self._learn(self._as_learnt(samples), is_weighted)
            judge = self._judge(learnt.held_out, learnt.usual_sharpness, is_weighted)
            self.best_score_ = float(judge(learnt.values[None])[0])
            self.shape_fit_ = X.shape
            self._keep(learnt)
        return self

    @property
    def support_(self) -> np.ndarray:
        """The rows that are a support vector of the machine or of any member."""
        supports = [member.svm.support_ for member in self.members_]
        supports += [self.machine_.support] if self.machine_ else []
        return np.unique(np.concatenate(supports))

    def _learn(self, samples: Samples, is_weighted: bool) -> Learnt:
        seed, deadline = validation.check_seed(self.random_state), Deadline.after(self.time_limit)
        setup = Setup(self.forward, False, seed, thread_count(self.n_jobs), deadline)
        self.machine_, self.fold_values_, self.telling_ = None, None, np.empty(0, np.intp)
        weights = samples.weights / samples.weights.sum()
        spreads = [variances(samples.X[:, a:b], weights).sum() for a, b in self.ordinary]
        if sum(spreads) <= _LEAST_VARIANCE:
            return self._learn_alone(samples, setup)

        def learnt_with(values: np.ndarray | None, share: float) -> Learnt:
            wishes = Wishes(
                ordered=self.ordered,
                forward=self.forward,
                scoring=partial(self._judge, weighted=is_weighted) if self.scoring else None,
                time_limit=self.time_limit and max(share * deadline.seconds_left, _LEAST_SECONDS),
                seed=seed,
                n_jobs=self.n_jobs,
            )
            return learn(samples._replace(X=self._joined(samples.X, values)), wishes)

        with progress.part(0, 0.3):
            learnt = learnt_with(None, 0.3)
        is_own = np.ones(samples.X.shape[1], dtype=bool)
        for start, stop in self.ordinary:
            is_own[start:stop] = False
        self.telling_ = telling_features(samples, np.flatnonzero(is_own), learnt)

        shares = (np.array(spreads) / sum(spreads)).tolist()
        others = [Distance(*span, share) for span, share in zip(self.ordinary, shares, strict=True)]
        # Forward folds would leave the first rows without values. The groups are stretches of time.
        setup = setup._replace(forward=False, every_row=True, deadline=deadline.part(0.5))
        with progress.part(0.3, 0.7):
            self.fold_values_ = self._learn_beside(samples, Component(OTHER_COLUMNS, others), setup)
        if self.machine_ is None and not len(self.telling_):
            return learnt
        with progress.part(0.7, 1):
            return learnt_with(self.fold_values_, 1)

    def _learn_alone(self, samples: Samples, setup: Setup) -> Learnt:
        standard, centre, unit = _standardised(samples)
        has_classes = samples.classes is not None or samples.has_labels
        components = [c for c in self.components if not (has_classes and c.is_spare)]
        with progress.part(0, 0.5, "Choosing the kernel"):
            choice = choose_kernel(standard, components, setup)
        if not choice.components:
            raise ValueError("the rows are all alike, so there is nothing to learn from")
        with progress.part(0.5, 1):
            machine, (rows, split, values), splits = fit_machine(standard, choice, setup)
        self.machine_ = replace(machine, centre=centre, unit=unit)

        codes, values = samples.codes, centre + unit * values
        known = np.array([np.isin(np.arange(codes.max() + 1), codes[train]) for train, _ in splits])
        return Learnt(
            members=[],
            importances=np.empty(0),
            held_out=samples.take(rows, samples.X[rows]),
            rows=rows,
            values=values,
            unflattered=values,
            taught=known[split, codes[rows]],
            usual_sharpness=WideFamily.usual_sharpness,
            splits=int(split.max()) + 1,
            candidates=choice.candidates,
            sample_size=int(np.count_nonzero(samples.weights)),
        )

    def _learn_beside(self, samples: Samples, others: Component, setup: Setup) -> np.ndarray | None:
        """Each row's held-out values, unless the other columns do best by themselves."""
        standard, centre, unit = _standardised(samples)
        with progress.part(0, 0.5, "Choosing the kernel"):
            components = [*self.components, others, others.times(NEARLY_LINEAR)]
            choice = choose_kernel(standard, components, setup)
        if all(component.name == others.name for component in choice.components):
            return None
        with progress.part(0.5, 1):
            machine, held_out, _ = fit_machine(standard, choice, setup)
        self.machine_ = replace(machine, centre=centre, unit=unit)
        values = np.zeros((len(samples.weights), held_out.values.shape[1]))
        values[held_out.rows] = held_out.values
        return centre + unit * values

    def _joined(self, X: Any, values: np.ndarray | None) -> Any:
        """The rows that the members take."""
        blocks = [*(X[:, start:stop] for start, stop in self.ordinary), X[:, self.telling_]]
        if values is not None:  # those of a class without weight would swamp the others
            blocks.append(sparse.csr_matrix(np.where(values < OneVsRest.lost / 2, -1, values)))
        joined = sparse.hstack(blocks, format="csr")
        return joined.toarray() if joined.shape[1] <= _MOST_DENSE_FEATURES else joined

    def _values(self, X: Any) -> np.ndarray:
        X, threads = sparse.csr_matrix(self._check_rows(X)), thread_count(self.n_jobs)
        values = self.machine_.values(X, threads) if self.machine_ else None
        if values is not None and not self.members_:
            return values
        given = self._joined(X, values), getattr(self, "classes_", None), threads, dict[int, Any]()
        return np.sum([member.weight * member.values(*given) for member in self.members_], axis=0)

    def _certify(self, X: Any, y: Any, sample_weight: Any) -> Certificate:
        X = sparse.csr_matrix(self._check_rows(X))
        samples = self._as_learnt(validation.check_samples(self, X, y, sample_weight))
        if X.shape != self.shape_fit_:
            raise ValueError("X is not the data that the model was fitted on.")
        threads = thread_count(self.n_jobs)
        problems = self.machine_.certificates(samples, threads) if self.machine_ else []
        for number, member in enumerate(self.members_, 1):
            found = member.certificates(samples._replace(X=self._joined(X, self.fold_values_)))
            problems += [replace(each, name=f"member {number}, {each.name}") for each in found]
        return Certificate(problems)


@dataclass(kw_only=True, eq=False, repr=False)
class StructuredSVC(BaseStructured, AutoSVC):
    """`AutoSVC`, for the rows that `train` prepares from text, molecules or sequences."""


@dataclass(kw_only=True, eq=False, repr=False)
class StructuredSVR(BaseStructured, AutoSVR):
    """`AutoSVR`, for the rows that `train` prepares from text, molecules or sequences."""


@dataclass(kw_only=True, eq=False, repr=False)
class StructuredJointSVM(BaseStructured, JointSVM):
    """`JointSVM`, for the rows that `train` prepares from text, molecules or sequences."""

    _certify = JointSVM._certify


def _standardised(samples: Samples) -> tuple[Samples, float, float]:
    """With a quantity less its centre and over its unit; and those two."""
    if samples.classes is not None or samples.is_joint:
        return samples, 0.0, 1.0
    centre = float(np.average(samples.y, weights=samples.weights))
    unit = spread_of(samples.y, samples.weights)
    return samples._replace(y=(samples.y - centre) / unit), centre, unit
