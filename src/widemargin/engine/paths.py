"""Cross-validation along C: the core walks each split's problems, from solution to solution."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from widemargin import _core, progress
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.fitting import BATCH_VALUES
from widemargin.engine.folds import Split
from widemargin.engine.formulations import Formulation, TrainingSets
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import Matrices
from widemargin.engine.multiclass import OneVsOne, Scheme, for_all_classes, scheme_for
from widemargin.engine.samples import Samples, class_weights
from widemargin.engine.solver import Settings, segments_of


class PathResult(NamedTuple):
    """Each array has a column for each C. From a C that the solver gave up, `support` is NaN."""

    held_out: HeldOut
    support: np.ndarray  # for each split, the rows that support any function
    effort: np.ndarray  # for each split, roughly how many kernel values the solver needed


class _Posed(NamedTuple):
    """A split, as if the classes that have weight in its training rows were all that there are."""

    present: np.ndarray
    scheme: Scheme
    sets: TrainingSets | None  # None if there is nothing to learn from, or nothing to predict


class Paths:
    """Samples and their splits, with what may be kept from one kernel to the next."""

    def __init__(
        self,
        samples: Samples,
        splits: Sequence[Split],
        one_vs_rest: bool,
        class_weight: np.ndarray | str | None = None,
        cache_size: float = 200,
    ) -> None:
        self.samples, self.splits = samples, splits
        self._matrices = Matrices(samples.X, cache_size)
        self._functions_of_a_row = len(samples.totals())
        self.one_vs_rest = one_vs_rest
        self.class_weight = (
            np.ones(self._functions_of_a_row) if class_weight is None else class_weight
        )
        self._kept: dict[int, _Posed] = {}

    def cross_validate(
        self, kernel: Kernel, unit: Formulation, Cs: np.ndarray, settings: Settings, raw: bool
    ) -> PathResult:
        """`unit` states the problems for C = 1, and `Cs` rise.

        The values are predictions, by entry and C. If `raw`, they are those of one-vs-rest
        functions, by entry, function and C.
        """
        data = self._matrices.for_core(kernel, settings.threads)
        settings = settings._replace(cache_size=settings.cache_size / (1 + self._matrices.stores))
        scheme = scheme_for(self._functions_of_a_row, self.one_vs_rest)
        segments = segments_of(self.samples.codes if isinstance(scheme, OneVsOne) else None)
        values: list[np.ndarray] = []
        support, effort = np.zeros((2, len(self.splits), len(Cs)))
        reach = len(Cs)
        for batch in self._batches(len(Cs)):
            for k, posed in batch.items():  # as if each had one class, and nothing to learn
                alone = _Posed(posed.present[:1], scheme_for(1), None)
                values.append(
                    self._read(alone, np.zeros((len(self.splits[k][1]), 1, len(Cs))), raw)
                )
            problems = {k: unit(posed.sets) for k, posed in batch.items() if posed.sets}
            if not (problems and reach):
                continue
            tests = {k: self.splits[k][1].astype(np.int32) for k in problems}
            folds = [(p, tests[k], _voters(batch[k].scheme)) for k, p in problems.items()]
            core = settings.for_core(max(p.tol.max() for p in problems.values()))
            report = partial(progress.report, "Searching")
            with progress.part(min(batch) / len(support), (max(batch) + 1) / len(support)):
                results = _core.cross_validate(
                    *data, folds, Cs[:reach], core, segments, settings.threads, report
                )
            for (k, p), (outputs, supports, efforts) in zip(problems.items(), results, strict=True):
                outputs = outputs.reshape(len(supports), -1, len(values[k])).T + p.offset
                reach = min([reach, *np.flatnonzero(~np.isfinite(outputs).all(axis=(0, 1)))])
                values[k][..., :reach] = self._read(batch[k], outputs[..., :reach], raw)
                support[k, :reach], effort[k, :reach] = supports[:reach], efforts[:reach]
        support[:, reach:], effort[:, reach:] = np.nan, 0
        return PathResult(HeldOut.of(self.splits, np.concatenate(values)), support, effort)

    def _read(self, posed: _Posed, outputs: np.ndarray, raw: bool) -> np.ndarray:
        """`outputs` is by row, by function or class voted for, and by C."""
        if self.samples.classes is None:
            return outputs if raw else outputs[:, 0]
        if raw:
            classes = self._functions_of_a_row
            return for_all_classes(outputs.swapaxes(1, 2), posed.present, classes).swapaxes(1, 2)
        if _voters(posed.scheme):
            return posed.present[outputs.argmax(axis=1)]
        return posed.present[posed.scheme.predict(outputs.swapaxes(1, 2))]

    def _batches(self, Cs: int) -> Iterator[dict[int, _Posed]]:
        """As many splits at a time as have about BATCH_VALUES in their problems and results."""
        batch: dict[int, _Posed] = {}
        size = 0
        for k, (train, test) in enumerate(self.splits):
            posed = batch[k] = self._kept.get(k) or self._pose(train, test)
            if k * len(self.samples.weights) * self._functions_of_a_row < BATCH_VALUES / 2:
                self._kept[k] = posed
            size += (Cs * len(test) + 4 * len(train)) * self._functions_of_a_row
            if size > BATCH_VALUES or k == len(self.splits) - 1:
                yield batch
                batch, size = {}, 0

    def _pose(self, train: np.ndarray, test: np.ndarray) -> _Posed:
        samples = self.samples
        times = np.bincount(train, minlength=len(samples.weights))  # the bootstrap repeats rows
        if not (len(test) and times @ samples.weights):
            return _Posed(np.zeros(1, int), scheme_for(1), None)
        class_weight = class_weights(self.class_weight, samples.totals(times))
        costs = times * samples.weights * class_weight[samples.codes]
        present = np.flatnonzero(samples.totals(costs))
        if samples.classes is not None and len(present) < 2:
            return _Posed(np.append(present, 0), scheme_for(1), None)
        if samples.classes is not None:
            samples = samples._replace(y=np.searchsorted(present, samples.codes))
        scheme = scheme_for(len(present), self.one_vs_rest)
        return _Posed(present, scheme, scheme.training_sets(samples, costs, slice(None)))


def _voters(scheme: Scheme) -> int:
    """The core adds up one-vs-one votes as it goes, since all the pairs' values may not fit."""
    return scheme.classes if isinstance(scheme, OneVsOne) else 0
