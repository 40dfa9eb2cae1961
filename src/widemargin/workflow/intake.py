"""What `train`, `evaluate` and `compare` do first: read, check, prepare and look for leaks."""

from typing import Any, NamedTuple, Self

from widemargin.io import Dataset
from widemargin.preparation import Preparation
from widemargin.preparation.tally import Tally
from widemargin.text import Notes
from widemargin.workflow.inputs import IN_TEST, about, preparation_for, testing_data, training_data
from widemargin.workflow.leaks import leaks_in
from widemargin.workflow.options import Options
from widemargin.workflow.settling import settled


class Intake(NamedTuple):
    """Checked rows, settled options, the preparation of all of `data`, and the notes on leaks."""

    data: Dataset
    test: Dataset | None
    options: Options
    preparation: Preparation
    leaks: list[str]

    @classmethod
    def of(
        cls, X: Any, y: Any, groups: Any, weights: Any, test: Any, options: Options, notes: Notes
    ) -> Self:
        data, options = training_data(X, y, groups, weights, options, notes)
        tested = None if test is None else testing_data(test, data, options, notes)
        options = settled(options, data)
        with about(X):
            preparation = preparation_for(data, options).fit(data.X)
        if tested:
            with about(test):  # a fault of the test data must not wait for the fit
                preparation.transform(tested.X, tally := Tally())
            notes.add(*(IN_TEST + note for note in tally.notes()))
        notes.add(*(leaks := leaks_in(data, tested, options, preparation)))
        return cls(data, tested, options, preparation, leaks)
