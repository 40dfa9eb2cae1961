"""Results that were pickled in another shape. Each turns into today's record as it is opened."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from widemargin import methods, targets
from widemargin.methods.rivals.catalogue import RIVALS
from widemargin.options import Options
from widemargin.options.catalogue import TrainOptions
from widemargin.results.comparison import Result
from widemargin.results.evaluation import Evaluation, cases_of
from widemargin.splitters import Splitter
from widemargin.targets.classes import as_classes
from widemargin.validation.learner import Learner
from widemargin.validation.resampling import Validation


class OldRecord(SimpleNamespace):
    """The attributes of a class that is gone."""


class OldIntake(NamedTuple):
    data: Any
    test: Any
    options: Any
    preparation: Any
    leaks: list[str]


class OldEvaluation:
    """It held its rows and options, and worked out from them what is now in its fields."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        old, leaks = state.pop("validation"), state.pop("intake").leaks
        data, test, names = old.data, old.test, old.options.group_names
        if names is not None:
            data = replace(data, groups=names[data.groups])
        if test and test.groups is not None:
            test = replace(test, groups=as_classes(test.groups))
        target = targets.TARGETS[old.options.task].of_data(data)
        options = Options.of(TrainOptions, {"positive": old.options.positive})
        splitter = Splitter(column=None if names is None else old.options.group_column or "")
        learner = Learner(target, methods.KernelSVM(), splitter, options)
        validation = Validation(learner, data, test, old.splits)
        held_out = state.pop("outcomes")
        rows = np.arange(len(held_out.truth))
        today = Evaluation(
            **state,
            leaks=leaks,
            held_out=replace(held_out, names=validation.truth.names, rows=rows),
            cases=cases_of(validation.scored, splitter, rows),
            n_folds=len(old.splits) or None,
            design=validation.design,
            guess=validation.guess,
        )
        _become(self, today)


class OldResult:
    """It left it to the method's name to tell how that was tuned."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        known = [*methods.METHODS, *(rival for rivals in RIVALS.values() for rival in rivals)]
        method = next(method for method in known if method.name == state["name"])
        options = Options.of(TrainOptions, {"kernel": []})
        tuned, _ = method.settings(options, state["params"])
        _become(self, Result(**state, tuned=tuned, own_tuning=method.own_tuning))


def _become(old: Any, new: Any) -> None:
    vars(old).update(vars(new))
    old.__class__ = type(new)
