"""The candidates for a tall table: a few forms of kernel, each with many vectors or few."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import log_softmax

from widemargin import progress
from widemargin.auto.family import Family
from widemargin.auto.members import Member
from widemargin.auto.tall import patchwork
from widemargin.auto.tall.codes import indicator_runs
from widemargin.auto.tall.columns import Columns, learn_columns, parts_of
from widemargin.auto.tall.descent import Form, LearntKernel, Space, descend
from widemargin.auto.tall.episodes import Episodes
from widemargin.auto.tall.importance import importances_of
from widemargin.auto.tall.patchwork import Patch, Patchwork, Plan
from widemargin.auto.tall.problems import TOL, problem_of, targets_of
from widemargin.auto.work import Deadline, OutOfTime, Workers
from widemargin.engine.folds import FOLDS, Folds, ForwardFolds, Split, sampling_order
from widemargin.engine.multiclass import class_columns
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of

FORMS = (
    Form("curves, summed", "laplacian", 2.0, 0.04),
    Form("curves, turned", "matern", 1.0, 0.0, on_turn=30.0),
    Form("curves", "matern", 1.0, 0.04),
)
# A table is tall with at most so many columns, or with so many rows for each. A category is one.
FEW_COLUMNS, ROWS_FOR_A_COLUMN, MOST_VALUES = 100, 5, 2 * 10**8
MOST_TO_TURN = 160  # coordinates
MOST_ROWS = 100_000  # that the candidates are tried on
# Each form is also tried with so few vectors, where it has so many rows for each.
FEW_VECTORS, ROWS_FOR_FEW = (128, 512), 10
# Folds are run until they have held out so many rows, with so many of each class; or else many.
ENOUGH_ROWS, ENOUGH_OF_A_CLASS, MANY_ROWS = 800, 100, 3000
ROUGH_TOL = 2e-2
LEARNING, FITTING = "Learning the kernel", "Training"


class Candidate(NamedTuple):
    form: Form
    vectors: int | None


class Lesson(NamedTuple):
    """Some rows as the machines learn them."""

    columns: Columns
    rows: np.ndarray  # their places among all the samples
    placed: np.ndarray
    samples: Samples
    targets: np.ndarray


def is_tall(X: Any) -> bool:
    used = len(np.unique(X.indices)) if sp.issparse(X) else X.shape[1]
    if used <= FEW_COLUMNS:
        return True
    if sp.issparse(X) and X.shape[1] > X.nnz:  # it cannot be made of indicators
        return False
    _, runs = indicator_runs(X[:MOST_ROWS])
    columns = X.shape[1] - sum(len(run) - 1 for run in runs)
    has_rows = ROWS_FOR_A_COLUMN * columns <= X.shape[0] <= MOST_VALUES / columns
    return columns <= FEW_COLUMNS or has_rows


class TallFamily(Family):
    """Each fold has its own descent for each form. A member's kernel is the mean of those."""

    most_members = 10

    def __init__(self, samples: Samples, seed: int, workers: Workers) -> None:
        self._seed, self._workers, rng = seed, workers, np.random.RandomState(seed)
        usable = np.flatnonzero(samples.weights)
        self.rows = np.sort(usable[sampling_order(samples.codes[usable], rng)[:MOST_ROWS]])
        self._logistic, self.centre, self.unit = samples.classes is not None, 0.0, 1.0
        if not self._logistic:
            self.centre = float(np.average(samples.y, weights=samples.weights))
            self.unit = spread_of(samples.y, samples.weights)
            samples = samples._replace(y=(samples.y - self.centre) / self.unit)
        self._samples, self._targets = samples, targets_of(samples)
        self.sample = samples.take(self.rows, samples.X[self.rows])
        self.usual_sharpness = 0.5 if self._targets.shape[1] == 1 else 0.9

        self._parts = parts_of(samples, rng)
        self._columns, rises, owners = learn_columns(
            self.sample, self._targets[self.rows], self._parts[self.rows]
        )
        some = self._lesson(rng.permutation(self.rows)[:2000]).placed
        forms = [form for form in FORMS if not form.on_turn or 1 < some.shape[1] <= MOST_TO_TURN]
        self._spaces = {form: Space(form, rises, owners, self._logistic, some) for form in forms}
        self._kernels: dict[Form, LearntKernel] = {}
        self._tried: dict[Candidate, Member] = {}

    def splits(self, forward: bool) -> list[Split]:
        sample, units = self.sample, self.sample.count_units()
        if units < 2:
            raise ValueError(f"Cross-validation needs at least 2 {sample.unit}s; got 1 sample.")
        folds = Folds(min(FOLDS, units), 1, self._logistic, self._seed)
        folds = ForwardFolds(min(FOLDS, units - 1)) if forward else folds
        splits = list(folds.split(None, sample.y, sample.groups))[::-1]  # the latest first
        held, present = np.zeros(len(self.rows), dtype=bool), sample.totals() > 0
        for count, (_, test) in enumerate(splits, 1):
            held[test] = True
            has_classes = sample.units_by_class(held)[present].min() >= ENOUGH_OF_A_CLASS
            if sample.count_units(held) >= (ENOUGH_ROWS if has_classes else MANY_ROWS):
                return splits[:count]
        return splits

    def cross_validate(self, splits: list[Split], deadline: Deadline) -> dict[Any, np.ndarray]:
        lessons = [self._lesson(self.rows[train]) for train, _ in splits]
        with progress.part(0, 0.5):
            kernels = self._descend(lessons, deadline.part(0.5))
        sizes = [size for size in FEW_VECTORS if ROWS_FOR_FEW * size <= len(lessons[0].rows)]
        candidates = [Candidate(form, size) for size in [*sizes, None] for form in self._spaces]
        tests = [self.sample.X[test] for _, test in splits]
        placed: list[dict[int, Any]] = [{} for _ in splits]

        found: dict[Any, np.ndarray] = {}
        with suppress(OutOfTime):
            for done, candidate in enumerate(candidates):
                jobs = [(each, kernels[k, candidate.form]) for k, each in enumerate(lessons)]
                limit = deadline if found else Deadline()  # there must be one model
                begin = (1 + done / len(candidates)) / 2
                with progress.part(begin, begin + 0.5 / len(candidates), LEARNING):
                    members = self._members(candidate, jobs, ROUGH_TOL, limit)
                self._tried[candidate] = members[0]
                values = [
                    member.values(X, None, self._workers.threads_here, cache)
                    for member, X, cache in zip(members, tests, placed, strict=True)
                ]
                found[candidate] = (np.concatenate(values) - self.centre) / self.unit
        return found

    def loss(self, values: np.ndarray, held_out: Samples) -> np.ndarray:
        if self._logistic:
            logs = log_softmax(self.usual_sharpness * class_columns(values), axis=-1)
            losses = -logs[..., np.arange(len(held_out.y)), held_out.y]
        else:
            losses = (values[..., 0] - held_out.y) ** 2
        return losses @ (held_out.weights / held_out.weights.sum())

    def size(self, candidate: Any) -> float:
        return candidate.vectors or np.inf

    def fit(self, chosen: dict[Any, float], deadline: Deadline) -> tuple[list[Member], np.ndarray]:
        """A member that there is no time to fit again stays as it was fitted on the first fold."""
        members = {candidate: self._tried[candidate] for candidate in chosen}
        with suppress(OutOfTime):
            deadline.check()
            lesson = self._lesson(np.flatnonzero(self._samples.weights))
            for done, candidate in enumerate(sorted(chosen, key=lambda c: -chosen[c])):
                job = lesson, self._kernels[candidate.form]
                with progress.part(done / len(chosen), (done + 1) / len(chosen)):
                    [members[candidate]] = self._members(candidate, [job], TOL, deadline)
        weighted = [member.with_weight(chosen[key]) for key, member in members.items()]
        return weighted, importances_of(weighted, self.sample.X)

    def _lesson(self, rows: np.ndarray) -> Lesson:
        samples, rows = self._samples, np.sort(rows)
        parts = np.full_like(self._parts, -1)
        parts[rows] = self._parts[rows]
        columns, placed = self._columns.taught(samples.X, self._targets, samples.weights, parts)
        return Lesson(columns, rows, placed, samples.take(rows, None), self._targets[rows])

    def _descend(
        self, lessons: list[Lesson], deadline: Deadline
    ) -> dict[tuple[int, Form], LearntKernel]:
        """The kernel of each lesson and form."""
        keys = list(product(range(len(lessons)), self._spaces))
        seconds = deadline.seconds_left / -(-len(keys) // self._workers.count)
        episodes = [Episodes(lesson.samples, lesson.targets) for lesson in lessons]
        steps = _steps_for(len(lessons[0].rows))
        tasks = [
            (self._spaces[form], lessons[k].placed, episodes[k], steps, seconds, self._seed + n)
            for n, (k, form) in enumerate(keys)
        ]
        vectors = {}
        for key, vector in zip(keys, self._workers.map(descend, tasks), strict=True):
            vectors[key] = vector
            progress.report(LEARNING, len(vectors) / len(keys))
        for form, space in self._spaces.items():
            mean = np.mean([vectors[k, form] for k in range(len(lessons))], axis=0)
            self._kernels[form] = space.kernel_at(mean)
        return {key: self._spaces[key[1]].kernel_at(vector) for key, vector in vectors.items()}

    def _members(
        self,
        candidate: Candidate,
        jobs: list[tuple[Lesson, LearntKernel]],
        tol: float,
        deadline: Deadline,
    ) -> list[Member]:
        """The candidate, fitted to each of these lessons with its kernel."""
        rng, layouts = np.random.RandomState(self._seed), []
        for lesson, learnt in jobs:
            deadline.check()
            points = patchwork.points_of(lesson.placed, learnt.curves)
            order = rng.permutation(len(points))
            layouts.append((points, patchwork.plan_for(points, order, candidate.vectors)))

        def tasks() -> Iterator[tuple[Any, ...]]:
            for (lesson, learnt), (points, plan) in zip(jobs, layouts, strict=True):
                problem = problem_of(lesson.samples, lesson.targets, learnt.C)
                for rows in plan.rows:
                    vectors = min(plan.vectors, len(rows))
                    settings = vectors, tol, deadline, self._workers.device
                    yield points[rows], problem.take(rows), learnt.kernel, *settings

        count, solved = sum(len(plan.rows) for _, plan in layouts), []
        for coef in self._workers.map(patchwork.fit_patch, tasks()):
            solved.append(coef)
            progress.report(FITTING, len(solved) / count)
        coefs = iter(solved)
        return [
            self._member(candidate, *job, *layout, coefs)
            for job, layout in zip(jobs, layouts, strict=True)
        ]

    def _member(
        self,
        candidate: Candidate,
        lesson: Lesson,
        learnt: LearntKernel,
        points: np.ndarray,
        plan: Plan,
        coefs: Iterator[np.ndarray],
    ) -> Member:
        patches = [Patch(lesson.rows[rows].astype(np.int32), next(coefs)) for rows in plan.rows]
        used = np.unique(np.concatenate([rows[: plan.vectors] for rows in plan.rows]))
        kernel, scale = learnt.kernel, (self._logistic, self.centre, self.unit)
        vectors = lesson.rows[used], points[used], plan.anchors
        svm = Patchwork(kernel.name, float(kernel.coef0), learnt.C, *scale, *vectors, patches)
        return Member(1.0, candidate.form.name, svm, lesson.columns, learnt.curves)


def _steps_for(rows: int) -> int:
    return int(np.clip(2 * np.sqrt(rows), 40, 250))
