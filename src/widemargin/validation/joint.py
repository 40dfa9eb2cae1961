"""Several targets: one model learns them, and they are scored both together and one by one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from widemargin.engine.conformal import by_class
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.samples import Samples
from widemargin.io import Dataset, Layout
from widemargin.joint_model import JointModel
from widemargin.methods.base import Job, Method
from widemargin.methods.each import EachAlone
from widemargin.model import Model, PreparedRows, Selection
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.splitters import Splitter
from widemargin.targets import Target
from widemargin.targets.labels import Labels, confusions, pooled_scores
from widemargin.targets.metrics import title_of
from widemargin.targets.several import Several
from widemargin.text import in_prose
from widemargin.validation.learner import Learner
from widemargin.validation.predictions import Predictions
from widemargin.validation.resampling import Validation

_POOLED = "f1_micro", "f1_macro", "label_accuracy"  # from all the labels' confusions
_LINES = np.linspace(0.1, 0.9, 17)  # that are tried, to find the best F1


def learner_of(target: Target, method: Method, splitter: Splitter, options: Options) -> Learner:
    if isinstance(target, Several):
        return JointLearner(target, method, splitter, options)
    return Learner(target, method, splitter, options)


def validation_of(
    learner: Learner, data: Dataset, test: Dataset | None, folds: Any, notes: Notes
) -> Validation:
    """As `Validation.of`, for any number of targets."""
    kind = JointValidation if learner.target.names else Validation
    return kind.of(learner, data, test, folds, notes)


@dataclass(frozen=True, eq=False)
class JointLearner(Learner):
    """Its estimator predicts a matrix of numbers, as if every target were a quantity."""

    target: Several

    @property
    def fitter(self) -> Method:
        return self.method if self.method.joint_estimator else EachAlone(self.method)

    def _model(self, job: Job, layout: Layout, selection: Selection | None) -> Model:
        several: Any = self.target
        estimator = self.fitter.fit(job)
        model = JointModel(estimator, job.preparation, layout, selection=selection, several=several)
        if self.options.threshold:
            model.line = self.options.threshold[1]
        elif isinstance(several, Labels) and (self.options.metric or "f1").startswith("f1"):
            held_out = self.fitter.own_held_out(estimator, job.samples)
            model.line = held_out and _line_for_f1(job.samples.y[held_out.rows], held_out.values)
        return model

    def _learn_from_errors(self, model: Model, samples: Samples, held_out: HeldOut) -> None:
        assert isinstance(model, JointModel)
        for part, y, own in zip(self.target.parts, samples.y.T, held_out.values.T, strict=True):
            if part.has_classes:
                y, own = y.astype(np.intp), by_class(own - 0.5)
            alone = samples._replace(y=y, classes=part.classes)
            model.errors_by_target.append(self._errors(alone, held_out._replace(values=own))[0])
        model.errors = model.errors_by_target[0]  # which says how the rows were divided


def _line_for_f1(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """For calibrated probabilities, it is half the best F1 (Lipton et al. 2014)."""
    found = [pooled_scores(confusions(truth, probabilities > line))["f1_micro"] for line in _LINES]
    return max(_LINES[0], *np.nan_to_num(found) / 2).item()


@dataclass(frozen=True, eq=False, kw_only=True)
class JointPredictions(Predictions):
    """`truth`, `predicted` and a label's `strengths` have a column for each target, as encoded."""

    target: Several

    @property
    def parts(self) -> list[Predictions]:
        """Each target's own."""
        parts = []
        for k, part in enumerate(self.target.parts):
            strengths = None if self.strengths is None else self.strengths[:, k]
            if strengths is not None:
                strengths = np.column_stack([self.calibrated - strengths, strengths])
            own = {name: value for name, value in vars(self).items() if name != "target"}
            own |= {"truth": self.truth[:, k], "predicted": self.predicted[:, k]}
            own |= {"classes": part.classes, "strengths": strengths}
            own["names"] = part.spelled(part.classes) if part.has_classes else None
            parts.append(Predictions(**own))
        return parts

    @property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self.truth), dtype=np.intp)

    def score(self, metric: str) -> float:
        """A metric of one target is the mean over those for which it is defined."""
        if metric == "exact_match":
            return float((self.truth == self.predicted).all(axis=1).mean())
        if metric in _POOLED:
            return pooled_scores(confusions(self.truth, self.predicted))[metric]
        scores = [score for part in self.parts if not np.isnan(score := part.score(metric))]
        return float(np.mean(scores)) if scores else np.nan

    def losses(self, metric: str) -> np.ndarray | None:
        each = [losses for part in self.parts if (losses := part.losses(metric)) is not None]
        return np.sum([own / (own.mean() or 1) for own in each], axis=0) if each else None

    def labelled(self, values: np.ndarray) -> np.ndarray:
        return self.target.answers(values)

    def title(self, metric: str) -> str:
        is_pooled = metric in ("exact_match", *_POOLED)
        return title_of(metric) if is_pooled else f"Mean {in_prose(title_of(metric))}"


@dataclass(frozen=True, eq=False)
class JointValidation(Validation):
    learner: JointLearner

    @cached_property
    def truth(self) -> JointPredictions:
        return JointPredictions(**vars(super().truth), target=self.learner.target)

    def predict(
        self, model: Model, X: PreparedRows, rows: np.ndarray, fold: int, with_strengths: bool
    ) -> Predictions:
        own, target = super().predict(model, X, rows, fold, False), self.learner.target
        if not isinstance(target, Labels):
            return own
        own = replace(own, predicted=target.encoded(own.predicted))
        if not with_strengths:
            return own
        calibrated = bool(model.predict_proba)
        strengths = model.predict_proba(X) if calibrated else model.decision_function(X)
        return replace(own, strengths=strengths, calibrated=calibrated)

    def each(self, predictions: Predictions) -> dict[str, tuple[Validation, Predictions]]:
        assert isinstance(predictions, JointPredictions)
        target, each = self.learner.target, {}
        options = self.learner.options.replace(metric=None, threshold=None)
        tests = [own for _, own in target.each(self.test)] if self.test else None
        for k, ((part, data), own) in enumerate(
            zip(target.each(self.data), predictions.parts, strict=True)
        ):
            learner = Learner(part, self.learner.method, self.learner.splitter, options)
            test = tests[k] if tests else None
            each[target.names[k]] = Validation(learner, data, test, self.splits), own
        return each
