"""`train`: check the data, prepare it, fit, and score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from widemargin import text
from widemargin.io import Dataset
from widemargin.preparation import Model
from widemargin.workflow import summary
from widemargin.workflow.fitting import fit_model
from widemargin.workflow.intake import Intake
from widemargin.workflow.options import Options
from widemargin.workflow.scores import Scores, scores_on_test


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` found, as `model.training`. `print` shows it as the command does.

    Attributes
    ----------
    cv_score, test_score : the search's best score, and accuracy or R² on `test`; or None
    fit_seconds, notes : the time to search and fit; what was inferred, dropped or filled in
    test, summary : the test's scores in full, and the model's parameters and size
    data, test_data, intake : the checked rows; with the options too. A pickle leaves them out.
    """

    cv_score: float | None
    test_score: float | None
    fit_seconds: float
    notes: list[str]
    test: Scores | None = field(repr=False)
    summary: dict[str, Any] = field(repr=False)
    data: Dataset = field(repr=False)
    test_data: Dataset | None = field(repr=False)
    intake: Any = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What `train --json` prints."""
        own = {name: getattr(self, name) for name in ("fit_seconds", "notes", "test_score")}
        return self.summary | own | ({"test": self.test.to_dict()} if self.test else {})

    def facts(self) -> dict[str, str]:
        """The model and its scores in words, by heading."""
        scores = {f"Test {k}": v for k, v in self.test.facts.items()} if self.test else {}
        return summary.facts(self.summary) | {"Time to fit": f"{self.fit_seconds:.2f} s"} | scores

    def to_text(self, more_facts: dict[str, str] | None = None) -> str:
        """What `train` prints."""
        facts = self.facts() | (more_facts or {})
        return self.test.to_text(facts) if self.test else text.table(facts.items())

    __str__ = to_text

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"data": None, "test_data": None, "intake": None}


def train(
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    target: str | int | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    transpose: bool = False,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    task: str | None = None,
    ignore: str | Sequence[str] = (),
    channel: int | None = None,
    preprocess: str | Sequence[str] | None = None,
    range: str | Sequence[float] | None = None,
    scaling: str = "auto",
    kernel: str | Sequence[str] | None = None,
    C: float | None = None,
    gamma: float | str | None = None,
    epsilon: float | None = None,
    nu: float | None = None,
    degree: int | None = None,
    coef0: float | None = None,
    loss: str | None = None,
    multi_class: str | None = None,
    probability: bool = False,
    class_weight: str | Mapping[Any, float] | None = None,
    metric: str | None = None,
    folds: int | None = None,
    select: int | None = None,
    positive: Any = None,
    threshold: float | str | None = None,
    seed: int = 0,
    tol: float | None = None,
    cache_size: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
) -> Model:
    """Prepare the data, tune whatever is not fixed, and fit, as `widemargin train` does.

    Parameters
    ----------
    X, y : path or Dataset; or data frame, array, sparse matrix, series or texts, and their labels
    test : path, Dataset or (X, y), optional
        Rows to score on. They affect no choice.
    groups : column name or array, optional
        Rows that share a value stay in one fold. A named column is no feature.
    sample_weight : array, optional
    target, format, date_order, encoding, header, transpose, labels, window, step, time
        As for `read`. `target` may also name a data frame's column.
    task : "classification", "regression" or "one-class", inferred by default
    ignore, channel, preprocess, range, scaling
        As for `Preparation`.
    kernel : str or list of str, optional
        "auto" learns it, as `AutoSVC` does. Or one of `SVC`'s, or several to search. By default
        "series" for series, and else "rbf".
    C, gamma, epsilon, nu, degree, coef0, loss, multi_class, probability, class_weight, tol
        As for the estimators. Each of the first three is tuned unless it is given.
    metric, folds : str and int, optional
        The search's scikit-learn scorer, and its number of folds.
    select : int, optional
        Keep this many columns. Each fold of `cv_score` chooses its own.
    positive : label, optional
        Which of two classes is the one to find. By default the label 1, or else the second.
    threshold : float or str, optional
        Predict `positive` from this probability, or so as to reach "sensitivity=0.9" or
        "specificity=0.9" on held-out rows.
    seed, cache_size, jobs, scheduler
        The seed of all randomness, megabytes for kernel values, threads, and a Dask address.
    device : str, optional
        A GPU to fit on, as PyTorch names it: "cuda".

    Returns
    -------
    Model
        It predicts from rows like X. Its `training` has the scores and the notes.

    Examples
    --------
    >>> model = train("sample:iris", kernel="linear", C=1, test="sample:iris")
    >>> model.predict([[5.1, 3.5, 1.4, 0.2]]), model.training.test.facts["accuracy"]
    (array([0]), '96.67% (145 of 150)')
    """
    options, notes = Options.among(locals()), text.Notes()
    intake = Intake.of(X, y, groups, sample_weight, test, options, notes)
    data, tested, options, preparation, _ = intake
    if not (kernel or options.parameters or data.is_series or options.task == "one-class"):
        notes.add("--kernel auto (kernel='auto') learns which columns matter, and may do better")

    start = perf_counter()
    model = fit_model(data, preparation, options, notes, to_keep=True)
    seconds = perf_counter() - start
    scores = scores_on_test(model, intake) if tested else None
    about_it = summary.of(model) | {"n_samples": len(data)}
    model.training = Training(
        about_it["cv_score"], scores.score if scores else None, seconds, list(notes), scores,
        about_it, data, tested, intake,
    )  # fmt: skip
    return model
