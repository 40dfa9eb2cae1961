"""All that a report tells of a model: its honest scores, and what its predictions depend on."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from widemargin.commands import explain
from widemargin.commands.evaluate import evaluated, evaluation_of
from widemargin.commands.experiment import Experiment
from widemargin.model import Model
from widemargin.notes import Notes
from widemargin.results.evaluation import Evaluation


@dataclass(eq=False)
class Assessment:
    """`model` learnt from all the data. A part that the data cannot give is None, with a reason."""

    model: Model
    experiment: Experiment
    evaluation: Evaluation | None = None
    ranking: pd.DataFrame | None = None
    why_no_evaluation: str = ""
    why_no_ranking: str = ""

    @classmethod
    def of_model(cls, model: Model) -> Self:
        """For a model that `train` has just given. Without a test set, that takes outer folds."""
        experiment = model.training.experiment
        assessment = cls(model, experiment)
        try:
            if experiment.test:
                validation = experiment.validation()
                result = validation.result_of(model)
                assessment.evaluation = evaluation_of(experiment, validation, [result])
            else:
                assessment.evaluation = evaluated(experiment)
        except ValueError as error:
            assessment.why_no_evaluation = str(error)
        assessment._rank()
        return assessment

    @classmethod
    def of_evaluation(cls, evaluation: Evaluation) -> Self:
        """The model is fitted now."""
        experiment = evaluation.experiment
        assessment = cls(experiment.fit(Notes()), experiment, evaluation)
        assessment._rank()
        return assessment

    def _rank(self) -> None:
        model, experiment = self.model, self.experiment
        splitter = experiment.learner.splitter
        try:
            explain.require_columns_and_labels(model)
            if experiment.test:
                self.ranking = explain.on_new_rows(model, experiment.test, splitter.seed, Notes())
            else:
                self.ranking = explain.on_training_rows(model, experiment.data, splitter, Notes())
        except ValueError as error:
            self.why_no_ranking = str(error)
