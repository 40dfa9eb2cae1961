"""All that a report tells of a model: its honest scores, and what its predictions depend on."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from widemargin.preparation import Model
from widemargin.text import Notes
from widemargin.workflow import summary
from widemargin.workflow.answers import Fold
from widemargin.workflow.evaluation import evaluated
from widemargin.workflow.explanation import explain
from widemargin.workflow.findings import Evaluation, findings
from widemargin.workflow.fitting import fit_model
from widemargin.workflow.inputs import IN_TEST
from widemargin.workflow.intake import Intake
from widemargin.workflow.resampling import quietly
from widemargin.workflow.validation import Validation


@dataclass(eq=False)
class Account:
    """`model` learnt from all the data. A part that the data cannot give is None, with a reason."""

    model: Model
    intake: Intake
    facts: dict[str, str]
    notes: list[str]
    evaluation: Evaluation | None = None
    ranking: pd.DataFrame | None = None
    reasons: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_model(cls, model: Model) -> Self:
        """For a model that `train` has just given. Without a test set, that takes outer folds."""
        training, intake = model.training, model.training.intake
        account = cls(model, intake, summary.facts(training.summary), training.notes)
        account._attempt("evaluation", account._evaluation)
        account._attempt("ranking", account._ranking)
        return account

    @classmethod
    def of_evaluation(cls, evaluation: Evaluation) -> Self:
        """The model is fitted now."""
        data, _, options, preparation, _ = intake = evaluation.intake
        model = quietly(fit_model, data, preparation, options, Notes(), True)
        facts = summary.facts(summary.of(model) | {"n_samples": len(data)})
        account = cls(model, intake, facts, evaluation.notes, evaluation)
        account._attempt("ranking", account._ranking)
        return account

    def _attempt(self, part: str, work: Any) -> None:
        try:
            setattr(self, part, quietly(work))
        except ValueError as error:
            self.reasons[part] = str(error)

    def _evaluation(self) -> Evaluation:
        data, test, options, *_ = self.intake
        if test is None:
            return evaluated(self.intake, Notes(self.notes))
        validation, fit = Validation(data, options, test), Fold.of(self.model, test)
        outcomes = validation.outcomes([fit.answers])
        validation.require_a_score(outcomes)
        return findings(self.intake, validation, outcomes, [fit], np.empty(0), self.notes)

    def _ranking(self) -> pd.DataFrame:
        data, test, options, *_ = self.intake
        rows = test or data
        ranking = explain(self.model, rows, groups=rows.groups, refit=not test, seed=options.seed)
        told = {*self.notes, *(note.removeprefix(IN_TEST) for note in self.notes)}
        ranking.attrs["notes"] = [note for note in ranking.attrs["notes"] if note not in told]
        return ranking
