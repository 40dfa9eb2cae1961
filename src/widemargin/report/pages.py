"""The HTML reports of `train` and `compare`."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import clone

from widemargin.comparison.results import NUMERIC, Comparison
from widemargin.preparation import Model
from widemargin.preparation.notes import Tally
from widemargin.report import plot, sections
from widemargin.report.layout import Figure, Section, Table, figure, render

_MOST_CLASSES = 1000  # in a confusion matrix


def training_page(model: Model) -> bytes:
    """The report on a model that `train` has just given."""
    result, preparation, classes = model.training, model.preparation, model.task == "classification"
    train, test = result.data, result.test_data
    X, y = preparation.transform(train.X), None if model.task == "one-class" else train.y
    figures = []
    for name, data in ("test", test), ("training", train):
        if data and y is not None:
            predicted = model.predict(data.X, Tally())
            figures += _predictions(f"Predictions on the {name} data", data.y, predicted, classes)
    page = [Section("Model", result.facts(), figures=figures)]
    if not preparation.series:
        inside = sections.model_section("Inside the model", model.estimator, X, y, preparation)
        page += [inside] if inside.figures else []
        page.append(sections.certificate_section(model.estimator, X, y, train.weights))
    series = []
    if preparation.series or train.is_series:
        cases = X if preparation.series else train.X
        series = sections.series_figures(cases, y if classes else None)
    page.append(sections.data_section(train, test, result.notes, classes=classes, series=series))
    return render("A trained support vector machine", "", page)


def comparison_page(result: Comparison) -> bytes:
    """The report on a comparison of methods."""
    train, test, rows = result.data, result.test_data, [row.cells() for row in result.results]
    assert train
    classes = train.task == "classification"
    scores = Table(result.results[0].headings(), rows, NUMERIC, marked=[0], note=result.method)
    ran = {row.name: row for row in result.results}
    height = 1.1 + 0.42 * len(ran)
    figures = [figure("The scores", partial(plot.comparison, result), wide=True, height=height)]
    rivals = [row for row in result.results if row.name != "svm"]
    for row in [ran["svm"], *sorted(rivals, key=lambda row: -row.score)[:1]]:
        title = row.title if row.name == "svm" else f"{row.title}, the best of the others"
        figures += _predictions(title, result.truth, row.predictions, classes)
    settings = [[row.title, row.settings] for row in result.results]

    svm, whose = result.svm, "" if result.folds is None else " of the first fold"
    certificate = sections.certificate_section(svm.model, svm.X, svm.y)
    series = []
    if train.is_series or "series_svm" in ran:
        X = clone(svm.preparation).set_params(series=True, channel=None).fit_transform(train.X)
        series = sections.series_figures(X, train.y if classes else None, svm.preparation.channel)
    page = [
        Section("Results", tables=[scores], notes=[*map(str, result.skipped)], figures=figures),
        sections.model_section(f"The kernel SVM{whose}", svm.model, svm.X, svm.y, svm.preparation),
        replace(certificate, title=f"Certificate{whose}"),
        sections.data_section(train, test, result.notes, classes=classes, series=series),
        Section("Settings", tables=[Table(["Method", "Settings"], settings)]),
    ]
    return render("The kernel SVM against other methods", result.conclusion, page)


def _predictions(
    title: str, true: np.ndarray, predicted: np.ndarray, classes: bool
) -> list[Figure]:
    if not classes:
        return [figure(title, partial(plot.predictions, true, predicted))]
    if len({*true, *predicted}) > _MOST_CLASSES:
        return []
    return [figure(title, partial(plot.confusion, true, predicted))]
