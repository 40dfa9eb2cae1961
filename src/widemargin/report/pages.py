"""The HTML reports of `train` and `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from widemargin.comparison import Comparison, tables
from widemargin.io import Dataset
from widemargin.report import plot, sections
from widemargin.report.layout import Figure, Section, Table, figure, render
from widemargin.series import SeriesSVC, SeriesSVR

_MOST_CLASSES = 1000  # in a confusion matrix


@dataclass(frozen=True, eq=False)
class Rows:
    """Cases as they were read, and as the estimator takes them."""

    data: Dataset
    X: Any
    y: np.ndarray | None
    sample_weight: np.ndarray | None = None


def training_page(
    estimator: Any,
    *,
    train: Rows,
    test: Rows | None = None,
    facts: Mapping[str, str],
    notes: Sequence[str] = (),
    feature_names: Sequence[str] | None = None,
) -> str:
    """The report on a fitted estimator. `facts` and `notes` are plain text."""
    classes = is_classifier(estimator)
    on_series = isinstance(estimator, SeriesSVC | SeriesSVR)
    figures = []
    if classes or is_regressor(estimator):
        parts = {"test": test, "training": train}
        for name, rows in parts.items():
            if rows is not None and rows.y is not None:
                title = f"Predictions on the {name} data"
                figures += _predictions(title, rows.y, estimator.predict(rows.X), classes)
    page = [Section("Model", facts, figures=figures)]
    if not on_series:
        inside = sections.model_section(
            "Inside the model", estimator, train.X, train.y, feature_names
        )
        page += [inside] if inside.figures else []
        page.append(sections.certificate_section(estimator, train.X, train.y, train.sample_weight))

    series = []
    if on_series or train.data.is_series:
        X = train.X if on_series else train.data.X
        series = sections.series_figures(X, train.y if classes else None)
    test_data = None if test is None else test.data
    page.append(sections.data_section(train.data, test_data, notes, classes=classes, series=series))
    return render("A trained support vector machine", "", page)


def comparison_page(result: Comparison, train: Dataset, test: Dataset | None = None) -> str:
    """The report on a comparison of classifiers on this data."""
    scores = Table(
        tables.HEADINGS,
        [tables.cells(row) for row in result.results],
        numeric=tables.NUMERIC,
        marked=[0],
        note=result.method,
    )
    ran = {row.name: row for row in result.results}
    height = 1.1 + 0.42 * len(ran)
    figures = [figure("Accuracy", partial(plot.comparison, result), wide=True, height=height)]
    rivals = [row for row in result.results if row.name != "svm"]
    for row in [ran["svm"], *sorted(rivals, key=lambda row: -row.accuracy)[:1]]:
        title = row.title if row.name == "svm" else f"{row.title}, the best of the others"
        figures += _predictions(title, result.truth, row.predictions, classes=True)
    skipped = [f"{row.title} was skipped: {row.reason}." for row in result.skipped]
    settings = [[row.title, row.settings] for row in result.results]

    svm, whose = result.svm, "" if result.folds is None else " of the first fold"
    names = svm.preparation.table.feature_names if svm.preparation.table else None
    certificate = sections.certificate_section(svm.model, svm.X, svm.y)
    series = []
    if train.is_series or "series_svm" in ran:
        X = clone(svm.preparation).set_params(series=True, channel=None).fit_transform(train.X)
        series = sections.series_figures(X, train.y, svm.preparation.channel)
    page = [
        Section("Results", tables=[scores], notes=skipped, figures=figures),
        sections.model_section(f"The kernel SVM{whose}", svm.model, svm.X, svm.y, names),
        replace(certificate, title=f"Certificate{whose}"),
        sections.data_section(train, test, result.notes, classes=True, series=series),
        Section("Settings", tables=[Table(["Classifier", "Settings"], settings)]),
    ]
    return render("The kernel SVM against other classifiers", result.conclusion, page)


def _predictions(
    title: str, true: np.ndarray, predicted: np.ndarray, classes: bool
) -> list[Figure]:
    if not classes:
        return [figure(title, partial(plot.predictions, true, predicted))]
    if len({*true, *predicted}) > _MOST_CLASSES:
        return []
    return [figure(title, partial(plot.confusion, true, predicted))]
