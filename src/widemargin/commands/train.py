"""`train`: check the data, prepare it, fit, and score."""

import warnings
from dataclasses import replace
from time import perf_counter
from typing import Any, Unpack

from widemargin import methods, progress
from widemargin.commands.experiment import Experiment
from widemargin.deadline import Deadline
from widemargin.model import Model
from widemargin.options import Options
from widemargin.options.catalogue import TrainOptions
from widemargin.options.declaration import with_options
from widemargin.results.summary import summarise
from widemargin.results.training import Training
from widemargin.targets.metrics import shown
from widemargin.targets.scores import Scores
from widemargin.text import in_prose
from widemargin.validation.resampling import Validation

# A target's own `scores` have said these already.
_TOLD = {"accuracy", "r2", "rmse", "mae"}


@with_options
def train(X: Any, y: Any = None, **keywords: Unpack[TrainOptions]) -> Model:
    """Prepare the data, learn a kernel, and fit, as `widemargin train` does.

    With `kernel="rbf"`, or any parameter of a plain SVM such as `C`, it fits one such SVM instead,
    and searches for whichever of its parameters are not fixed.

    Parameters
    ----------
    X, y : path or Dataset; or data frame, array, sparse matrix, series or texts, and their labels
        A y with a column for each of several targets gives a model of them all.
    {options}

    Returns
    -------
    Model
        It predicts from rows like X. Its `training` has the scores and the notes.

    Examples
    --------
    >>> model = train("sample:iris", kernel="linear", C=1, test="sample:iris")
    >>> model.predict([[5.1, 3.5, 1.4, 0.2]]), model.training.test.facts["accuracy"]
    (array(['setosa'], dtype=object), '96.67% (145 of 150)')
    """
    options = Options.of(TrainOptions, keywords)
    deadline = Deadline.after(options.time_limit)
    with progress.shown_in_a_notebook():
        experiment = Experiment.of(X, y, options, methods.kernels_to_train, options.folds)
        _advise(experiment)

        start = perf_counter()
        model = experiment.fit(experiment.notes, deadline)
        seconds = perf_counter() - start

    scores = _scores_on_test(model, experiment.validation()) if experiment.test else None
    summary = summarise(model) | {"n_samples": len(experiment.data)}
    model.training = Training(
        cv_score=summary["cv_score"],
        test_score=scores.score if scores else None,
        fit_seconds=seconds,
        notes=experiment.notes.sentences,
        test=scores,
        summary=summary,
        data=experiment.data,
        test_data=experiment.test,
        experiment=experiment,
    )
    return model


def _advise(experiment: Experiment) -> None:
    data, learner = experiment.data, experiment.learner
    experiment.note_the_split()
    if data.weights is not None:
        experiment.notes.add("the rows have the weights that came with them")
    if idle := learner.method.idle_options(learner.target, learner.options):
        warnings.warn(idle, stacklevel=3)


def _scores_on_test(model: Model, validation: Validation) -> Scores | None:
    """The scores of the test rows, with the metrics and baselines of `evaluate`."""
    predictions = validation.result_of(model).predictions
    scored, answers = validation.scored, predictions.labelled(predictions.predicted)
    if model.target.names:  # whose labels have been encoded
        scored = replace(scored, y=predictions.labelled(predictions.truth), labels=None)
    scores = model.target.scores([(scored, answers)])
    baselines = validation.baselines(predictions)
    if scores is None or not baselines:
        return scores

    def title(metric: str) -> str:
        return in_prose(predictions.title(metric))

    metrics = validation.scores(predictions)
    more = {title(name): shown(name, value) for name, value in metrics.items() if name not in _TOLD}
    headline = title(validation.metric)
    facts = {headline: more[headline]} if headline in more else {}
    facts |= scores.facts | more
    names = [validation.metric, model.target.usual_metric]
    names = [name for name in dict.fromkeys(names) if name in baselines]
    guessed = ", ".join(f"{title(name)} {shown(name, baselines[name])}" for name in names)
    facts["baseline"] = f"{guessed}, by always answering {validation.guess}"
    return replace(scores, facts=facts, metrics=metrics, baselines=baselines)
