"""The candidates for a tall table: a few forms of kernel, each with many vectors or few."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import log_softmax

from widemargin import progress
from widemargin.auto.family import Family, Members
from widemargin.auto.members import Member
from widemargin.auto.tall.codes import indicator_runs
from widemargin.auto.tall.columns import learn_columns, parts_of
from widemargin.auto.tall.descent import Form, Space, descend
from widemargin.auto.tall.episodes import Episodes
from widemargin.auto.tall.fitting import Assignment, Lesson, fit_members
from widemargin.auto.tall.importance import importances_of
from widemargin.auto.tall.problems import targets_of
from widemargin.auto.work import Workers
from widemargin.deadline import Deadline, OutOfTime
from widemargin.engine.folds import FOLDS, Folds, ForwardFolds, Split, sampling_order
from widemargin.engine.multiclass import class_columns
from widemargin.engine.occurrence import columns_in_use
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of

FORMS = (
    Form("curves, summed", "laplacian", first_distance=2, on_columns=3),
    Form("curves, turned", "matern", first_distance=1, on_columns=1.5, on_turn=30),
    Form("curves", "matern", first_distance=1, on_columns=1.5),
    Form("whitened", "matern", first_distance=0.5, on_columns=1.5, on_turn=30, whitened=True),
)
# A table is tall with at most so many columns, or with so many rows for each. A category is one.
FEW_COLUMNS, ROWS_FOR_A_COLUMN, MOST_VALUES = 100, 5, 2 * 10**8
MOST_TO_TURN = 160  # coordinates
MOST_ROWS = 100_000  # that the candidates are tried on
# There are fewer members where rows × √functions × members would pass this.
MOST_PICKS, MOST_WORK = 10, 3e6
# Each form is also tried with so few vectors, where it has so many rows for each.
FEW_VECTORS, ROWS_FOR_FEW = (128, 512), 10
# Folds are run until they have held out so many rows, with so many of each class; or else many.
ENOUGH_ROWS, ENOUGH_OF_A_CLASS, MANY_ROWS = 300, 50, 3000
# After so few folds, one more descent starts from their mean and takes all the rows.
FEW_FOLDS = 3
LEARNING = "Learning the kernel"

Parameters = dict[Form, list[np.ndarray]]  # each form's, by lesson


class Variant(NamedTuple):
    form: Form
    vectors: int | None


def is_tall(X: Any) -> bool:
    used = len(columns_in_use(X)) if sp.issparse(X) else X.shape[1]
    if used <= FEW_COLUMNS:
        return True
    if sp.issparse(X) and X.shape[1] > X.nnz:  # it cannot be made of indicators
        return False
    _, runs = indicator_runs(X[:MOST_ROWS])
    columns = X.shape[1] - sum(len(run) - 1 for run in runs)
    has_rows = ROWS_FOR_A_COLUMN * columns <= X.shape[0] <= MOST_VALUES / columns
    return columns <= FEW_COLUMNS or has_rows


class TallFamily(Family):
    """Each fold has its own descent for each form. A member's kernel starts from their mean."""

    ridge = 0.2

    def __init__(self, samples: Samples, seed: int, workers: Workers) -> None:
        self._seed, self._workers, rng = seed, workers, np.random.RandomState(seed)
        usable = np.flatnonzero(samples.weights)
        self.rows = np.sort(usable[sampling_order(samples.codes[usable], rng)[:MOST_ROWS]])
        self._logistic, self.centre, self.unit = samples.classes is not None, 0.0, 1.0
        if not (self._logistic or samples.is_joint):
            self.centre = float(np.average(samples.y, weights=samples.weights))
            self.unit = spread_of(samples.y, samples.weights)
            samples = samples._replace(y=(samples.y - self.centre) / self.unit)
        self._samples, self._targets = samples, targets_of(samples)
        self.sample = samples.take(self.rows, samples.X[self.rows])
        self.usual_sharpness = 0.5 if self._targets.shape[1] == 1 else 0.9

        work = len(usable) * np.sqrt(self._targets.shape[1])
        self.most_members = int(np.clip(MOST_WORK // work, 1, MOST_PICKS))

        self._parts = parts_of(samples, rng)
        self._columns, start = learn_columns(
            self.sample, self._targets[self.rows], self._parts[self.rows]
        )
        some = self._lesson(rng.permutation(self.rows)[:2000]).placed
        width, numbers = some.shape[1], len(self._columns.numbers)
        forms = [form for form in FORMS if not form.on_turn or width <= MOST_TO_TURN]
        forms = [form for form in forms if not form.whitened or 2 * numbers > width]
        self._spaces = {form: Space(form, start, self._logistic, some) for form in forms}
        self._found: Parameters = {}
        self._tried: dict[Variant, Member] = {}

    def splits(self, forward: bool) -> list[Split]:
        sample, units, self._forward = self.sample, self.sample.count_units(), forward
        if units < 2:
            got = "1 group" if sample.groups is not None else "1 sample"
            raise ValueError(f"Cross-validation needs at least 2 {sample.unit}s; got {got}.")
        folds = Folds(min(FOLDS, units), 1, self._logistic, self._seed)
        folds = ForwardFolds(min(FOLDS, units - 1)) if forward else folds
        splits = list(folds.split(None, sample.y, sample.groups))[::-1]  # the latest first
        held = np.zeros(len(self.rows), dtype=bool)
        for count, (_, test) in enumerate(splits, 1):
            held[test] = True
            if sample.count_units(held) >= (ENOUGH_ROWS if self._has_classes(held) else MANY_ROWS):
                return splits[:count]
        return splits

    def cross_validate(self, splits: list[Split], deadline: Deadline) -> dict[Any, np.ndarray]:
        lessons = [self._lesson(self.rows[train]) for train, _ in splits]
        return self._learnt(self._from_scratch(), self._sizes(lessons), lessons, splits, deadline)

    def loss(self, values: np.ndarray, held_out: Samples) -> np.ndarray:
        if self._logistic:
            logs = log_softmax(self.usual_sharpness * class_columns(values), axis=-1)
            losses = -logs[..., np.arange(len(held_out.y)), held_out.y]
        else:
            losses = np.mean((values - targets_of(held_out)) ** 2, axis=-1)
        return losses @ (held_out.weights / held_out.weights.sum())

    def size(self, candidate: Any) -> float:
        return candidate.vectors or np.inf

    def fit(self, chosen: dict[Any, float], deadline: Deadline) -> Members:
        """A member that there is no time to fit again stays as it was fitted on the first fold."""
        variants = sorted(chosen, key=lambda variant: -chosen[variant])
        members = {variant: self._tried[variant] for variant in variants}
        with suppress(OutOfTime):
            deadline.check()
            means = {form: np.mean(self._found[form], axis=0) for form, _ in variants}
            lesson, assignments = self._lesson(np.flatnonzero(self._samples.weights)), []
            if len(self._found[variants[0].form]) <= FEW_FOLDS:
                with progress.part(0, 0.3):
                    is_whole = len(self.rows) == len(lesson.rows)
                    lessons = [lesson if is_whole else self._lesson(self.rows)]
                    starts = {form: [mean] for form, mean in means.items()}
                    last = self._descend(lessons, starts, deadline.part(0.2))
                means = {form: vectors[0] for form, vectors in last.items()}
            for form, size in variants:
                deadline.check()
                setting = self._spaces[form].setting_at(means[form])
                assignments.append(Assignment(lesson, setting, size, self._seed))
            with progress.part(0.3, 1):
                fitted = fit_members(assignments, self._workers, deadline)
                members.update(zip(variants, fitted, strict=True))
        members = {key: member.with_weight(chosen[key]) for key, member in members.items()}
        return members, importances_of(list(members.values()), self.sample.X)

    def _has_classes(self, held: np.ndarray) -> bool:
        """Whether these held-out rows have enough of each class."""
        present = self.sample.totals() > 0
        return bool(self.sample.units_by_class(held)[present].min() >= ENOUGH_OF_A_CLASS)

    def _from_scratch(self) -> Parameters:
        return {form: [np.zeros(space.size)] * FOLDS for form, space in self._spaces.items()}

    def _sizes(self, lessons: list[Lesson]) -> list[int | None]:
        rows = len(lessons[0].rows)
        return [*(size for size in FEW_VECTORS if ROWS_FOR_FEW * size <= rows), None]

    def _steps(self, lesson: Lesson, form: Form) -> int:
        return _steps_for(len(lesson.rows))

    def _learnt(
        self,
        starts: Parameters,
        sizes: list[int | None],
        lessons: list[Lesson],
        splits: list[Split],
        deadline: Deadline,
    ) -> dict[Any, np.ndarray]:
        """The held-out values of these forms at these sizes, after a descent in each fold."""
        with progress.part(0, 0.5):
            self._found |= self._descend(lessons, starts, deadline.part(0.5))
        tests = [(self.sample.X[test], dict[int, Any]()) for _, test in splits]
        found: dict[Any, np.ndarray] = {}
        with suppress(OutOfTime):
            for done, size in enumerate(sizes, len(sizes)):
                limit = deadline if self._tried else Deadline()  # there must be some model
                share = 0.5 / len(sizes)
                with progress.part(done * share, (done + 1) * share, LEARNING):
                    for variant, members in self._try(list(starts), size, lessons, limit):
                        self._tried[variant] = members[0]
                        found[variant] = self._values(members, tests)
        return found

    def _lesson(self, rows: np.ndarray) -> Lesson:
        samples, rows = self._samples, np.sort(rows)
        parts = np.full_like(self._parts, -1)
        parts[rows] = self._parts[rows]
        columns, placed = self._columns.taught(samples.X, self._targets, samples.weights, parts)
        targets = self._targets[rows]
        return Lesson(
            columns, rows, placed, samples.take(rows, None), targets, self.centre, self.unit
        )

    def _descend(self, lessons: list[Lesson], starts: Parameters, deadline: Deadline) -> Parameters:
        keys = list(product(starts, range(len(lessons))))
        seconds = deadline.seconds_left / -(-len(keys) // self._workers.count)

        @cache
        def episodes(k: int, target: int | None) -> Episodes:
            targets = lessons[k].targets if target is None else lessons[k].targets[:, [target]]
            return Episodes(lessons[k].samples, targets, self._forward)

        tasks = [
            (
                self._spaces[form],
                lessons[k].placed,
                episodes(k, form.target),
                starts[form][k],
                self._steps(lessons[0], form),
                seconds,
                [self._seed, len(lessons[k].rows), number],
            )
            for number, (form, k) in enumerate(keys)
        ]
        found: Parameters = {form: [] for form in starts}
        for done, vector in enumerate(self._workers.map(descend, tasks)):
            found[keys[done][0]].append(vector)
            progress.report(LEARNING, (done + 1) / len(keys))
        return found

    def _try(
        self, forms: list[Form], size: int | None, lessons: list[Lesson], deadline: Deadline
    ) -> Iterator[tuple[Variant, list[Member]]]:
        """Each form with so many vectors, fitted to each lesson."""
        assignments = []
        for form in forms:
            for lesson, vector in zip(lessons, self._found[form], strict=True):
                deadline.check()
                setting = self._spaces[form].setting_at(vector)
                assignments.append(Assignment(lesson, setting, size, self._seed, rough=True))
        members = fit_members(assignments, self._workers, deadline)
        for form in forms:
            yield Variant(form, size), list(islice(members, len(lessons)))

    def _values(self, members: list[Member], tests: list[tuple[Any, dict[int, Any]]]) -> np.ndarray:
        values = [
            member.values(X, None, self._workers.threads_here, placed)
            for member, (X, placed) in zip(members, tests, strict=True)
        ]
        return (np.concatenate(values) - self.centre) / self.unit


def _steps_for(rows: int) -> int:
    return int(np.clip(1.5 * np.sqrt(rows), 32, 250))
