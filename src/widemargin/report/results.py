"""The sections on how well a model does, and why."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from widemargin import plot
from widemargin.plot.ranking import MOST_BARS
from widemargin.report.layout import Figure, PageTable, Section, figure
from widemargin.report.sections import MOST_ROWS, brief, more, sentences
from widemargin.results.evaluation import HEADINGS, Evaluation
from widemargin.targets.metrics import shown, title_of

MOST_CLASSES = 1000  # in a confusion matrix
_MOST_DRAWN = 12  # of several targets


def scores_section(result: Evaluation, main_figure_only: bool = False) -> Section:
    """Every metric with its interval and baseline, and the held-out predictions."""
    held_out = result.held_out
    tables = [PageTable(HEADINGS, result.cells(), range(1, 4), marked=[0])]
    if metric := result.group_metric:
        worst = sorted(
            result.group_scores.items(), key=lambda pair: pair[1], reverse=metric == "mae"
        )
        rows = [[brief(name), shown(metric, score)] for name, score in worst[:MOST_ROWS]]
        headings = "Group left out, the worst first", title_of(metric)
        tables.append(PageTable(headings, rows, [1], note=more(len(worst), "groups")))
    title = "Held-out predictions" if result.n_folds else "Predictions on the test data"
    if result.targets:
        tables.insert(1, table_of_each(result.cells_of_each()))
        drawn = list(result.targets.items())[: 1 if main_figure_only else _MOST_DRAWN]
        figures = [_figure_of(name, own) for name, own in drawn]
    elif result.classes is None:
        figures = prediction_figures(title, result.truth, result.predictions, classes=False)
    elif result.metric == "inliers":
        figures = []
    else:
        true, predicted = held_out.spelled(held_out.truth), held_out.spelled(held_out.predicted)
        narrow = held_out.calibrated and len(result.classes) == 2
        figures = prediction_figures(title, true, predicted, classes=True, narrow=narrow)
        if not (main_figure_only or np.isnan(result.metrics.get("roc_auc", np.nan))):
            figures.append(figure("ROC curve", partial(plot.roc, result), narrow=narrow))
        if held_out.calibrated and not main_figure_only:
            figures.append(figure("Calibration", partial(plot.calibration, result), narrow=narrow))
    words = f"Scored by {result.design}."
    return Section("On unseen rows", words=words, tables=tables, figures=figures)


def table_of_each(cells: Sequence[Sequence[str]]) -> PageTable:
    """Several targets' scores, under the headings in the first row."""
    headings, *rows = [[brief(cell) for cell in row] for row in cells]
    return PageTable(headings, rows, range(1, len(headings)))


def _figure_of(name: str, result: Evaluation) -> Figure:
    """The held-out predictions of one of several targets."""
    held_out, classes = result.held_out, result.classes is not None
    true, predicted = held_out.spelled(held_out.truth), held_out.spelled(held_out.predicted)
    return prediction_figures(brief(name), true, predicted, classes, narrow=classes)[0]


def importance_section(ranking: pd.DataFrame, selected: dict[str, float] | None = None) -> Section:
    """What `explain` found, and how often the folds chose each column."""
    along = "start" in ranking and ranking["start"].notna().any()
    height = 3.6 if along else 1.3 + 0.26 * min(len(ranking), MOST_BARS)
    draw = partial(plot.importance, ranking)
    tables = []
    if selected:
        rows = [[brief(name), f"{share:.0%}"] for name, share in selected.items()]
        note = more(len(rows), "columns")
        tables.append(
            PageTable(["Column", "Folds that chose it"], rows[:MOST_ROWS], [1], note=note)
        )
    return Section(
        "What the predictions depend on",
        words=f"Measured by shuffling, on {ranking.attrs['n_samples']:,} held-out rows. It shows "
        "what this model uses, and not what causes the target.",
        tables=tables,
        notes=sentences(ranking.attrs["notes"]),
        figures=[figure("Importance", draw, wide=True, height=height)],
    )


def ranking_table(ranking: pd.DataFrame) -> PageTable:
    rows = [
        [brief(row.name), f"{row.importance:z.4f}", f"{row.spread:.4f}"]
        for row in ranking[:MOST_ROWS].itertuples()
    ]
    return PageTable(["", "Importance", "Spread"], rows, [1, 2], note=more(len(ranking), "rows"))


def prediction_figures(
    title: str, true: np.ndarray, predicted: np.ndarray, classes: bool, narrow: bool = False
) -> list[Figure]:
    if not classes:
        return [figure(title, partial(plot.predictions, true, predicted))]
    if len({*true, *predicted}) > MOST_CLASSES:
        return []
    return [figure(title, partial(plot.confusion, true, predicted), narrow=narrow)]
