"""The HTML reports of `train`, `evaluate`, `explain` and `compare`."""

from dataclasses import replace
from functools import partial

import pandas as pd
from sklearn.base import clone, is_classifier

from widemargin import plot
from widemargin.commands.assess import Assessment
from widemargin.model import Model
from widemargin.report import audit, sections
from widemargin.report.layout import PageTable, Section, figure, render
from widemargin.report.references import references_section, subjects_of
from widemargin.report.results import (
    importance_section,
    prediction_figures,
    ranking_table,
    scores_section,
    table_of_each,
)
from widemargin.results.comparison import NUMERIC, Comparison
from widemargin.results.evaluation import Evaluation
from widemargin.results.summary import facts_of, summarise
from widemargin.text import in_prose

TRAINED = "A trained support vector machine"
EVALUATED = "How well a support vector machine predicts"
EXPLAINED = "A model explained"
_BEFORE_THE_CUTOFF = "The boundary, like the certificate's counts, is that before the cut-off."


def training_page(model: Model) -> bytes:
    """The report on a model that `train` has just given."""
    return _page(TRAINED, Assessment.of_model(model))


def evaluation_page(result: Evaluation) -> bytes:
    """The report on an evaluation, and on the model that the same options make of all the rows."""
    return _page(EVALUATED, Assessment.of_evaluation(result))


def explanation_page(ranking: pd.DataFrame) -> bytes:
    """The report on what `explain` found."""
    table = Section("Ranking", tables=[ranking_table(ranking)])
    return render(EXPLAINED, "", [importance_section(ranking), table])


def _page(title: str, assessment: Assessment) -> bytes:
    model, result, experiment = assessment.model, assessment.evaluation, assessment.experiment
    train, test, leaks = experiment.data, experiment.test, experiment.notes.leaks
    preparation, target = model.preparation, model.target
    X, y = preparation.transform(train.X), train.y if target.needs_labels else None
    page, unranked = [scores_section(result)] if result else [], []
    provenance = result.provenance if result else None
    if result and provenance:
        page += [*audit.class_sections(result), audit.split_section(provenance, result.metric)]
    if assessment.ranking is None:
        unranked.append(f"No importance is shown: {assessment.why_no_ranking}.")
    else:
        page.append(importance_section(assessment.ranking, result.selected if result else None))
    facts = facts_of(summarise(model) | {"n_samples": len(train)})
    page.append(Section("Model", facts, "Fitted on all the training rows.", notes=unranked))
    if not preparation.series:
        inside = sections.model_section("Inside the model", model.estimator, X, y, preparation)
        if model.cutoff and model.cutoff.rule:
            inside = replace(inside, words=f"{inside.words} {_BEFORE_THE_CUTOFF}")
        page += [inside] if inside.figures else []
        if not target.names:
            page.append(sections.certificate_section(model.estimator, X, y, train.weights))
    series = []
    if preparation.series or train.is_series:
        cases = X if preparation.series else train.X
        series = sections.series_figures(cases, y if target.has_classes else None)
    notes = [str(note) for note in experiment.notes if not note.leak]
    page.append(
        sections.data_section(
            train, test, notes, preparation.ignore, classes=target.has_classes, series=series
        )
    )
    page.append(audit.checksum_section(experiment.checksums, train, test, preparation.ignore))
    used = subjects_of(provenance) | {
        "Importance by shuffling": assessment.ranking is not None,
        "The permutation test": bool(result and len(result.permuted)),
    }
    page.append(references_section(used))
    if result is None:
        lead = f"There is no score on unseen rows: {assessment.why_no_evaluation}."
        return render(title, lead, page, sections.sentences(leaks))
    return render(title, result.conclusion, page, sections.sentences(leaks), result.method)


def title_of_comparison(result: Comparison) -> str:
    return f"The {in_prose(result['svm'].title)} against other methods"


def results_section(result: Comparison) -> Section:
    """Each method's scores, as a table and a plot."""
    rows, each = [row.cells() for row in result.results], result.cells_of_each()
    scores = PageTable(result.results[0].headings(), rows, NUMERIC, marked=[0], note=result.method)
    height = 1.1 + 0.42 * len(rows)
    return Section(
        "Results",
        words=result.guessing,
        tables=[scores, table_of_each(each)] if each else [scores],
        notes=[*map(str, result.skipped)],
        figures=[figure("The scores", partial(plot.comparison, result), wide=True, height=height)],
    )


def comparison_page(result: Comparison) -> bytes:
    """The report on a comparison of methods."""
    train, test = result.data, result.test_data
    assert train
    classes = is_classifier(result.svm.model)
    leaks = sections.sentences(result.leaks)
    ran, results = {row.name: row for row in result.results}, results_section(result)
    figures = [*results.figures]
    rivals = [row for row in result.results if row.name != "svm"]
    each = result.cells_of_each()
    for row in [] if each else [ran["svm"], *sorted(rivals, key=lambda row: -row.score)[:1]]:
        title = row.title if row.name == "svm" else f"{row.title}, the best of the others"
        figures += prediction_figures(title, result.truth, row.predictions, classes)
    settings = [[row.title, row.settings] for row in result.results]

    svm, whose = result.svm, "" if result.folds is None else " of the first fold"
    name = f"The {in_prose(ran['svm'].title)}"
    inside = []
    if not each:
        certificate = sections.certificate_section(svm.model, svm.X, svm.y)
        inside = [
            sections.model_section(f"{name}{whose}", svm.model, svm.X, svm.y, svm.preparation),
            replace(certificate, title=f"Certificate{whose}"),
        ]
    files = result.provenance.checksums if result.provenance else {}
    used = subjects_of(result.provenance) | {
        "The paired test": bool(rivals) and result.metric == "accuracy",
        "Several comparisons": len(rivals) > 1,
        "The rivals": bool(rivals),
    }
    series = []
    if train.is_series or "series_svm" in ran:
        X = clone(svm.preparation).set_params(series=True, channel=None).fit_transform(train.X)
        series = sections.series_figures(X, train.y if classes else None, svm.preparation.channel)
    notes = [note for note in result.notes if note not in result.leaks]
    page = [
        replace(results, figures=figures),
        *inside,
        *audit.comparison_sections(result),
        sections.data_section(
            train, test, notes, svm.preparation.ignore, classes=classes, series=series
        ),
        audit.checksum_section(files, train, test, svm.preparation.ignore),
        Section("Settings", tables=[PageTable(["Method", "Settings"], settings)]),
        references_section(used),
    ]
    return render(title_of_comparison(result), result.conclusion, page, leaks)
