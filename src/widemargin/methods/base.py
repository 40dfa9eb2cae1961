"""What every way of making a model answers, with the answers that most of them share."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from widemargin.device.named import sent
from widemargin.engine.conformal import by_class
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.metrics import positive_class
from widemargin.engine.pickling import NotSaved
from widemargin.engine.samples import Samples
from widemargin.io import Column, Dataset, Layout
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.options.catalogue import Parameters
from widemargin.preparation import Preparation
from widemargin.preparation.pretrained import Pretrained
from widemargin.splitters import Splitter
from widemargin.targets import Target
from widemargin.text import joined, listed, option
from widemargin.tuning import SubsampleWarning
from widemargin.tuning.scorers import OF_ONE_CLASS, ScorerOfClass


class Job(NamedTuple):
    """All that one fit is given. The `samples` have been through `preparation`."""

    samples: Samples
    preparation: Preparation
    target: Target
    splitter: Splitter
    options: Options
    notes: Notes

    @property
    def scoring(self) -> Any:
        """What a search maximises, as its parameter `scoring`."""
        if self.target.names:  # they share a kernel, which is chosen by its own loss
            return None
        metric, cutoff = tuned_for(self.options), self.target.cutoff(self.options)
        classes = self.target.classes
        if metric in OF_ONE_CLASS and cutoff and cutoff.positive != positive_class(classes):
            return ScorerOfClass(metric, classes.tolist()[cutoff.positive])
        return metric


class Method:
    """One way to make an estimator of prepared rows, and all that is particular to the result."""

    name: str  # in a comparison
    title: str
    kernels: ClassVar[Sequence[str]] = ()  # the values of the option `kernel` that ask for it
    estimators: ClassVar[Mapping[str, type]] = {}  # by the `estimator_type` of a target
    joint_estimator: ClassVar[type | None] = None  # that learns several targets at once, if any
    own_tuning = ""  # a sentence, if `tune_rivals` makes no difference to it

    # Held-out errors come from at most so many folds, which stop at so many groups or lone rows
    # of each class. These suit a method whose every fit is as dear as a search.
    refits, enough_held_out = 3, 200
    values_grow_with_rows = False  # whether a fit to fewer rows gives values of another scale
    ignores_units = False  # whether a column's scale makes no difference to it
    # Whether a fit gives calibrated probabilities, and leaves held-out ones. Its labels can then
    # follow from a cut-off on them, with no other fit.
    is_calibrated = False

    # Making a model

    def estimator(self, target: Target, options: Options) -> Any:
        """The estimator for this target, before any parameter is set or searched."""
        if target.names and self.joint_estimator:
            return self.joint_estimator(labels=target.estimator_type == "classifier")
        if target.estimator_type not in self.estimators:
            plain = option("kernel", "rbf")
            raise ValueError(f"there is no {target.task} {options.kernel[0]} model; use {plain}")
        return self.estimators[target.estimator_type]()

    def check(self, target: Target, options: Options) -> None:
        """Refuse the options that it has no use for, before any fit."""
        estimator = self.estimator(target, options)
        accepted = estimator.get_params()
        foreign = [option(name) for name in options.given(Parameters) if name not in accepted]
        if foreign:
            model = f"{target.task} with {type(estimator).__name__}"
            raise ValueError(f"{listed(foreign)} does not apply to {model}")

    def idle_options(self, target: Target, options: Options) -> str | None:
        """A warning for `train`, if it was given options of a search that is not made."""
        given = {"metric": options.metric, "folds": options.folds}
        idle = [option(name) for name, value in given.items() if value]
        name = type(self.estimator(target, options)).__name__
        return f"{listed(idle)} has no effect: {name} is not searched" if idle else None

    def with_probabilities(self, options: Options) -> Options:
        """Options whose model has probabilities, and gives exactly the labels of these."""
        return options.replace(probability=True)

    def preparation(self, data: Dataset, options: Options) -> Preparation:
        """An unfitted one, which knows the names and declared kinds of the data's columns."""
        scales_itself = self.ignores_units and options.scaling == "auto"
        return Preparation(
            "own" if scales_itself and not sparse.issparse(data.X) else options.scaling,
            channel=options.channel,
            columns=None if data.is_series else data.feature_names,
            nominal=nominal_columns(data),
            ignore=list(options.ignore),
            trusted=list(options.trust),
            preprocess=options.preprocess,
            range=options.range,
            encoder=Pretrained.named(os.fspath(options.encoder)) if options.encoder else None,
        )

    def obstacle(self, data: Dataset, preparation: Preparation) -> str | None:
        """Why these rows need a plain SVM instead, if they do."""
        return None

    def fit(self, job: Job) -> Any:
        """The fitted estimator."""
        return fit_job(configured(self.estimator(job.target, job.options), job), job)

    # Using a fitted one

    def made(self, svm: Any) -> bool:
        return isinstance(svm, (*self.estimators.values(), *filter(None, [self.joint_estimator])))

    def layout(self, svm: Any) -> Layout:
        """That of the files that hold the rows of an estimator that was fitted by itself."""
        return table_layout(svm, sparse.issparse(getattr(svm, "support_vectors_", None)))

    def class_values(self, estimator: Any, X: Any) -> np.ndarray:
        """A column for each class, on a scale that fits to similar rows share.

        Log odds have only one scale, whereas decision values have another for each kernel.
        """
        if hasattr(estimator, "predict_proba"):
            return log_odds(estimator.predict_proba(X))
        return by_class(estimator.decision_function(X))

    def can_refit(self, svm: Any) -> bool:
        return True

    def unfitted(self, svm: Any, seconds: float | None = None) -> Any:
        """An estimator to fit on other rows, with the parameters that were chosen for this one.

        One that can keep to a time gets so many `seconds`, or else as many as this one had.
        """
        parameters = svm.get_params(deep=False)
        lost = [name for name, value in parameters.items() if isinstance(value, NotSaved)]
        estimator = clone(svm).set_params(**dict.fromkeys(lost))
        if seconds and "time_limit" in parameters:
            estimator.set_params(time_limit=seconds)
        return estimator

    def match_scale(self, refitted: Any, svm: Any, X: Any) -> None:
        """Put the `class_values` of a fit to some of the rows X on the scale of this one's."""

    def own_held_out(self, estimator: Any, samples: Samples) -> HeldOut | None:
        """Held-out values that the fit has left behind, if they can stand in for more fits."""
        return None

    def count_vectors(self, svm: Any) -> int | None:
        """How many training rows it keeps, if it lists them."""
        return len(svm.support_) if hasattr(svm, "support_") else None

    def count_comparisons(self, svm: Any) -> int | None:
        """How many kernel values a prediction costs, if it lists its vectors."""
        return self.count_vectors(svm)

    def feature_weights(self, svm: Any, features: np.ndarray) -> np.ndarray | None:
        """A rough guide to how much these features matter, if the estimator holds one."""
        return None

    # Describing it

    def parameters(self, svm: Any) -> dict[str, Any]:
        """Those that shape this model, `kernel` first."""
        return {"kernel": self.kernels[0]} if self.kernels else {}

    def size(self, svm: Any) -> tuple[int | None, int | None]:
        """The rows and the features that it was fitted on, as far as it records them."""
        rows, _ = getattr(svm, "shape_fit_", (None, None))
        return rows or None, svm.n_features_in_

    def search(self, estimator: Any) -> dict[str, Any] | None:
        """How its parameters were chosen, if they were."""
        return None

    def details(self, estimator: Any, preparation: Preparation, layout: Layout) -> dict[str, Any]:
        """More keys for the model's summary."""
        return {}

    def chosen(self, estimator: Any) -> dict[str, Any]:
        """The parameters that a search chose."""
        return {}

    def members_in_words(self, svm: Any) -> str:
        """The machines that it is a sum of, if it is one."""
        return ""

    def converged(self, estimator: Any) -> bool:
        """False where that must be said of it, because it gave no warning of its own."""
        return True

    def settings(self, options: Options, chosen: list[dict[str, Any]]) -> tuple[bool, str]:
        """Whether it was tuned in a comparison, and how it was set there, in words."""
        return settings_in_words(f"the {listed(options.kernel)} kernel", chosen)

    def kernel_in_words(self, options: Options) -> str:
        return f"the {' or '.join(options.kernel)}"

    def left_open(self, target: Target, options: Options) -> list[str]:
        """What the options leave open, for cross-validation to choose."""
        return []

    def aim(self, target: Target, options: Options, svm: Any) -> str:
        """What they were chosen for."""
        return tuned_for(options) or target.usual_metric


def nominal_columns(data: Dataset) -> list[str]:
    return [column.name for column in data.layout.columns if column.kind == "nominal"]


def table_layout(estimator: Any, is_sparse: bool) -> Layout:
    columns = tuple(map(Column, getattr(estimator, "feature_names_in_", ())))
    format = "libsvm" if is_sparse and not columns else "csv"
    return Layout(format, columns, n_features=estimator.n_features_in_, header=bool(columns))


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    return logs - logs.mean(axis=1, keepdims=True)


def tuned_for(options: Options) -> str | None:
    """Where the cut-off is going to move, what matters is the order that the rows are put in."""
    return options.metric or ("roc_auc" if options.threshold else None)


def configured(estimator: Any, job: Job) -> Any:
    """The estimator, with each of its parameters that the options give."""
    options = job.options
    kernel = options.kernel if len(options.kernel) > 1 else options.kernel[0]
    wanted = options.given(Parameters)
    wanted |= {"kernel": kernel, "n_jobs": options.jobs, "random_state": options.seed}
    wanted["time_limit"] = options.time_limit
    return estimator.set_params(**{k: wanted[k] for k in estimator.get_params() if k in wanted})


def fit_on(
    estimator: Any, samples: Samples, device: str | None = None, scheduler: str | None = None
) -> Any:
    """Fit an estimator: on the processor, on a device, or on a Dask cluster."""
    class_weight = estimator.get_params().get("class_weight")
    if isinstance(class_weight, dict):  # a fold may lack a class
        present = set(samples.labels.tolist())
        estimator.set_params(class_weight={k: w for k, w in class_weight.items() if k in present})
    weights = None if np.all(samples.weights == 1) else samples.weights
    offered: dict[str, Any] = {"sample_weight": weights, "groups": samples.groups}
    arguments = {name: v for name, v in offered.items() if has_fit_parameter(estimator, name)}
    if scheduler is None:
        with sent(samples.X, device, estimator) as X:
            return estimator.fit(X, samples.labels, **arguments)
    try:
        from dask.distributed import Client
    except ImportError:
        raise ValueError(f"{option('scheduler')} needs `pip install 'widemargin[dask]'`") from None
    from widemargin.distributed import fit

    with Client(scheduler) as client:
        return fit(estimator, samples.X, samples.labels, client=client, **arguments)


def fit_job(estimator: Any, job: Job) -> Any:
    samples = job.samples._replace(groups=job.splitter.blocks(job.samples))
    return fit_on(estimator, samples, job.options.device, job.options.scheduler)


def fit_search(search: Any, job: Job, advice: str = "") -> Any:
    """Fit an estimator that chooses by cross-validation. `advice` says how to search more rows."""
    metric = job.options.metric
    try:
        with warnings.catch_warnings(action="ignore", category=SubsampleWarning):
            fit_job(search.set_params(scoring=job.scoring), job)
    except ValueError as error:
        if metric is None:
            raise
        # A scorer that does not suit the labels fails in words of its own.
        asked = option("metric", metric)
        raise ValueError(f"{job.target.task} with {asked} failed: {error}") from error
    rows = np.count_nonzero(job.samples.weights)
    if search.n_search_samples_ < rows:
        job.notes.add(
            f"the search used a subsample of {search.n_search_samples_:,} of the {rows:,} rows"
            f"{advice}; the model is fitted on them all"
        )
    return search


def search_summary(search: Any, candidates: int) -> dict[str, Any]:
    """`score` is that of the best candidate, by `metric`, which is None for the usual one."""
    scoring = search.scoring
    metric = scoring.description if isinstance(scoring, NotSaved | ScorerOfClass) else scoring
    return {
        "metric": metric and str(metric),
        "n_candidates": candidates,
        "n_splits": search.n_splits_,
        "n_samples": search.n_search_samples_,
        "score": search.best_score_,
    }


def settings_in_words(
    standard: str, chosen: list[dict[str, Any]], prefix: str = ""
) -> tuple[bool, str]:
    """Whether searches chose anything in the folds; and what, or else the standard settings."""
    if not chosen[0]:
        return False, f"standard: {standard}"
    if len(chosen) > 1:
        return True, f"tuned in each fold: {prefix}{joined(list(chosen[0]))}"
    values = [
        f"{k} = {v:.4g}" if isinstance(v, float) else f"{k} = {v}" for k, v in chosen[0].items()
    ]
    return True, f"tuned: {prefix}{', '.join(values)}"
