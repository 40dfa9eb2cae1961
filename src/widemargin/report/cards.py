"""Each model and result at a glance, for a notebook; and the page that its `report` writes."""

from dataclasses import replace
from functools import partial, singledispatch
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from widemargin import progress
from widemargin.engine.certificate import Certificate
from widemargin.exchange.files import as_model
from widemargin.io.atomic import StrPath, check_outputs, replacing
from widemargin.model import Model, unwrapped
from widemargin.plot.ranking import MOST_BARS, shares
from widemargin.plot.scores import counted_confusion, distribution
from widemargin.report import pages
from widemargin.report.layout import Card, Figure, PageTable, Section, figure, render, render_card
from widemargin.report.results import (
    MOST_CLASSES,
    importance_section,
    ranking_table,
    scores_section,
    table_of_each,
)
from widemargin.report.sections import (
    MOST_ROWS,
    brief,
    more,
    problems_section,
    search_figures,
    sentences,
    series_figures,
)
from widemargin.results.comparison import Comparison
from widemargin.results.evaluation import Evaluation
from widemargin.results.prediction import Prediction
from widemargin.results.ranking import Ranking
from widemargin.results.summary import facts_of, summarise
from widemargin.results.training import Training
from widemargin.svm.compression import Compression
from widemargin.targets.scores import Scores


def html_of(subject: Any) -> str:
    return render_card(card_of(unwrapped(subject)))


def write_report(subject: Any, path: StrPath) -> None:
    check_outputs([path], inputs=[])
    with progress.shown_in_a_notebook():
        page = _page_of(unwrapped(subject))
    with replacing(path) as file:
        file.write(page)


def _page_of(subject: Any) -> bytes:
    """The command's page where there is one, and the rows that it takes are at hand."""
    match subject:
        case Model(training=Training(experiment=experiment)) if experiment:
            return pages.training_page(subject)
        case Evaluation(experiment=experiment) if experiment:
            return pages.evaluation_page(subject)
        case Evaluation():
            leaks, scores = sentences(subject.leaks), scores_section(subject)
            return render(pages.EVALUATED, subject.conclusion, [scores], leaks, subject.method)
        case Comparison(data=data) if data:
            return pages.comparison_page(subject)
        case Ranking():
            return pages.explanation_page(subject)
    card = card_of(subject)
    return render(card.title, card.lead, [card.section], card.leaks)


@singledispatch
def card_of(estimator: Any) -> Card:
    check_is_fitted(estimator)
    return card_of(as_model(estimator))


@card_of.register
def _of_model(model: Model) -> Card:
    summary = summarise(model)
    section = Section("Model", facts_of(summary), notes=sentences(model.preparation.notes_))
    if model.training:
        section = _of_training(model.training).section
    reliance = model.familiar.reliance if model.familiar else None
    if summary.get("importance"):
        figures = _importance_figures(summary["importance"])
    elif model.watch and reliance is not None and reliance.std() > 1e-9:  # else never measured
        figures = _importance_figures(dict(zip(model.watch.columns, reliance, strict=True)))
    elif model.preparation.series and model.training and (data := model.training.data):
        labels = data.y if model.target.has_classes else None
        figures = series_figures(model.preparation.transform(data.X), labels, channel=1)
    else:
        figures = search_figures(model.estimator)[:1] or [*section.figures]
    return Card(pages.TRAINED, replace(section, figures=figures), f"It is for {model.purpose}.")


@card_of.register
def _of_training(training: Training) -> Card:
    test = _of_scores(training.test).section if training.test else Section("")
    figures = test.figures or _importance_figures(training.summary.get("importance", {}))
    notes = sentences(training.notes)
    return Card(pages.TRAINED, Section("Model", training.facts(), "", test.tables, notes, figures))


@card_of.register
def _of_evaluation(result: Evaluation) -> Card:
    section = scores_section(result, main_figure_only=True)
    return Card(pages.EVALUATED, section, result.conclusion, sentences(result.leaks))


@card_of.register
def _of_comparison(result: Comparison) -> Card:
    section, leaks = pages.results_section(result), sentences(result.leaks)
    return Card(pages.title_of_comparison(result), section, result.conclusion, leaks)


@card_of.register
def _of_ranking(ranking: Ranking) -> Card:
    section = replace(importance_section(ranking), tables=[ranking_table(ranking)])
    return Card(pages.EXPLAINED, section)


@card_of.register
def _of_scores(scores: Scores) -> Card:
    tables = [table_of_each(cells)] if (cells := scores.cells_of_each()) else []
    figures = []
    if 0 < len(scores.labels) <= MOST_CLASSES:
        draw = partial(counted_confusion, scores.labels, scores.matrix())
        figures.append(figure("Predictions against the labels", draw))
    facts = dict(zip(sentences([*scores.facts]), scores.facts.values(), strict=True))
    return Card("How well the predictions match", Section("Scores", facts, "", tables, (), figures))


@card_of.register
def _of_prediction(result: Prediction) -> Card:
    section = _of_scores(result.scores).section if result.scores else Section("")
    tables, figures, answers = [*section.tables], section.figures, result.predictions
    if answers is not None:
        headings, *rows = [[*map(brief, row)] for row in result.cells(MOST_ROWS)]
        tables.append(PageTable(headings, rows, note=more(len(answers), "rows")))
        if not figures and answers.ndim == 1 and len(answers) > 1:
            figures = [figure("The predictions", partial(distribution, answers), height=3)]
    notes = sentences(result.notes)
    section = Section("Predictions", section.facts, "", tables, notes, figures)
    return Card("What a model predicted", section)


@card_of.register
def _of_compression(lost: Compression) -> Card:
    return Card("What compression lost", Section("Compression", lost.facts()))


@card_of.register
def _of_certificate(certificate: Certificate) -> Card:
    return Card("Evidence that a fit is optimal", problems_section(certificate))


def _importance_figures(by_column: dict[str, float]) -> list[Figure]:
    if len(by_column) < 2:
        return []
    height = 1 + 0.26 * min(len(by_column), MOST_BARS)
    return [figure("Columns that matter", partial(shares, pd.Series(by_column)), height=height)]
