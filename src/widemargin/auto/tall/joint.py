"""A tall table with several targets. They learn each form together; a few then go on alone."""

from contextlib import suppress
from math import ceil
from typing import Any

import numpy as np

from widemargin import progress
from widemargin.auto.tall.descent import Form
from widemargin.auto.tall.family import ENOUGH_OF_A_CLASS, TallFamily, Variant
from widemargin.auto.tall.fitting import Lesson
from widemargin.deadline import Deadline, OutOfTime
from widemargin.engine.folds import Split

# Of the usual steps, targets that go on alone take these shares together and by themselves.
SHARED_STEPS, OWN_STEPS = 0.4, 0.85


class JointFamily(TallFamily):
    """Every candidate is one machine for all the targets, whichever of them its kernel is for."""

    def cross_validate(self, splits: list[Split], deadline: Deadline) -> dict[Any, np.ndarray]:
        if not self.chooses_apart:
            return super().cross_validate(splits, deadline)
        lessons = [self._lesson(self.rows[train]) for train, _ in splits]
        sizes = self._sizes(lessons)
        # These trials only have to tell which form suits each target, so few vectors will do.
        with progress.part(0, 0.4):
            shared = self._learnt(self._from_scratch(), sizes[-2:][:1], lessons, splits, deadline)
        truth = self.sample.take(np.concatenate([test for _, test in splits]), None)
        errors = [truth.weights @ (values - truth.y) ** 2 for values in shared.values()]

        starts, variants = {}, list[Variant](shared)
        for target, best in enumerate(np.argmin(errors, axis=0).tolist()):
            form = variants[best].form
            own = form._replace(target=target)
            self._spaces[own], starts[own] = self._spaces[form], self._found[form]
        with suppress(OutOfTime), progress.part(0.4, 1):
            deadline.check()
            return self._learnt(starts, sizes, lessons, splits, deadline) or shared
        return shared

    def _steps(self, lesson: Lesson, form: Form) -> int:
        steps = super()._steps(lesson, form)
        share = SHARED_STEPS if form.target is None else OWN_STEPS
        return ceil(share * steps) if self.chooses_apart else steps

    def _has_classes(self, held: np.ndarray) -> bool:
        """A target whose rows are nearly all alike, as a rare label's are, needs more of them."""
        y = self.sample.y[held]
        return bool(np.sum(y != np.median(y, axis=0), axis=0).min() >= ENOUGH_OF_A_CLASS)
