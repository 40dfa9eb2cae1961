"""From some rows and a learnt kernel to a member. Many are fitted at once, patch by patch."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from widemargin import progress
from widemargin.auto.members import Member
from widemargin.auto.tall import patchwork
from widemargin.auto.tall.columns import Columns
from widemargin.auto.tall.descent import Setting
from widemargin.auto.tall.patchwork import Patch, Patchwork, Plan
from widemargin.auto.tall.problems import TOL, problem_of
from widemargin.auto.work import Workers
from widemargin.deadline import Deadline
from widemargin.engine.samples import Samples


class Lesson(NamedTuple):
    """Some rows as the machines learn them. A quantity is less its `centre` and over its `unit`."""

    columns: Columns
    rows: np.ndarray  # their places among all the samples
    placed: np.ndarray
    samples: Samples
    targets: np.ndarray
    centre: float
    unit: float


class Assignment:
    """One member to fit, with so many vectors or else with all. A `rough` one is only tried."""

    def __init__(
        self, lesson: Lesson, setting: Setting, vectors: int | None, seed: int, rough: bool = False
    ) -> None:
        self._lesson, self._setting = lesson, setting
        self._points = patchwork.points_of(lesson.placed, setting.curves)
        order = np.random.RandomState(seed).permutation(len(self._points))
        self.to_plan = self._points, order, vectors, rough  # the arguments of `plan_for`
        self.has_patches = not vectors and len(order) > patchwork.MOST_FOR_ONE_PATCH

    def tasks(self, plan: Plan) -> Iterator[tuple[Any, ...]]:
        """The first arguments of `fit_patch`, for each patch."""
        problem = problem_of(self._lesson.samples, self._lesson.targets, self._setting.C)
        for rows in plan.rows:
            settings = self._setting.kernel, plan.vectors, TOL
            yield self._points[rows], problem.take(rows), *settings

    def member(self, plan: Plan, coefs: list[np.ndarray]) -> Member:
        lesson, (design, curves, kernel, C) = self._lesson, self._setting
        vectors = np.concatenate([rows[: plan.vectors] for rows in plan.rows])
        used = np.flatnonzero(np.bincount(vectors))
        svm = Patchwork(
            kernel=kernel.name,
            coef0=float(kernel.coef0),
            C=C,
            logistic=lesson.samples.classes is not None,
            centre=lesson.centre,
            unit=lesson.unit,
            support_=lesson.rows[used],
            support_vectors_=self._points[used],
            anchors=plan.anchors,
            patches=[
                Patch(lesson.rows[rows].astype(np.int32), coef)
                for rows, coef in zip(plan.rows, coefs, strict=True)
            ],
        )
        return Member(1.0, design, svm, lesson.columns, curves)


def fit_members(
    assignments: list[Assignment], workers: Workers, deadline: Deadline
) -> Iterator[Member]:
    """Each in turn, as soon as it is done."""
    # Only the cutting of patches is worth sending the points away for.
    planners = workers if any(a.has_patches for a in assignments) else Workers(1)
    plans = []
    for plan in planners.map(patchwork.plan_for, (a.to_plan for a in assignments)):
        deadline.check()
        plans.append(plan)
    planned = list(zip(assignments, plans, strict=True))
    tasks = ((*task, deadline, workers.device) for a, plan in planned for task in a.tasks(plan))
    solved = enumerate(workers.map(patchwork.fit_patch, tasks), 1)
    total, waiting, coefs = sum(len(plan.rows) for plan in plans), planned[::-1], []
    for done, coef in solved:
        progress.report("Training", done / total)
        coefs.append(coef)
        assignment, plan = waiting[-1]
        if len(coefs) == len(plan.rows):
            waiting.pop()
            yield assignment.member(plan, coefs)
            coefs = []
