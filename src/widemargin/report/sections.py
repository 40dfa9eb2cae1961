"""The sections that the pages share: the data, the search and boundary, and the certificate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier, is_regressor

from widemargin import plot
from widemargin.io import Dataset
from widemargin.plot.cases import one_by_one
from widemargin.preparation import Preparation
from widemargin.preparation.columns import named_table
from widemargin.report.layout import Figure, PageTable, Section, figure
from widemargin.svm import Certificate, certify
from widemargin.text import listed
from widemargin.tuning.base import BaseSearch

MOST_ROWS = 20  # of a table
_MOST_BANDS = 12
_MOST_CHANNELS = 6
# The certificate's places, and what each means for each kind of model.
_CLASS_PLACES = {
    "beyond": "Beyond the margin",
    "on": "On it",
    "inside": "Inside it",
    "misclassified": "Misclassified",
}
_TUBE_PLACES = {"beyond": "Within the tube", "on": "On its edge", "inside": "Outside it"}
_ONE_CLASS_PLACES = {"beyond": "Inliers", "on": "On the boundary", "inside": "Outliers"}


def data_section(
    train: Dataset,
    test: Dataset | None,
    notes: Sequence[str],
    left_out: Sequence[str],
    *,
    classes: bool,
    series: Sequence[Figure] = (),
) -> Section:
    """The data as it was read. Nothing is told of the values of a column that was `left_out`."""
    facts = {"Cases": f"{len(train):,}"}
    if test is not None:
        facts = {"Training cases": f"{len(train):,}", "Test cases": f"{len(test):,}"}
    facts |= _shape(train, left_out)
    if names := ", ".join(train.target_names):
        facts["Targets" if train.layout.targets else "Target"] = brief(names)
    if left_out:
        facts["Ignored columns"] = listed([*map(brief, left_out)], MOST_ROWS)
    tables = []
    if classes:
        facts["Classes"] = f"{len(pd.unique(train.y)):,}"
        tables.append(_class_table(train, test))
    elif train.y is not None and train.y.ndim == 1 and train.y.dtype.kind in "iuf":
        facts["Range of the target"] = f"{np.nanmin(train.y):.4g} to {np.nanmax(train.y):.4g}"
    if isinstance(train.X, pd.DataFrame) or (train.feature_names and _is_narrow(train)):
        tables.append(_column_table(train, left_out))
    return Section("Data", facts, tables=tables, notes=sentences(notes), figures=series)


def series_figures(X: Any, y: np.ndarray | None, channel: int | None = None) -> list[Figure]:
    """The series of each class: of one channel, counted from 1, or else of the first few."""
    X = one_by_one(X)
    n_channels, n_bands = len(np.atleast_2d(X[0])), 1 if y is None else len(pd.unique(y))
    title = "Some of the series" if y is None else "The series of each class"
    if y is not None and n_bands > _MOST_BANDS:
        rows = np.flatnonzero(pd.Index(y).isin(pd.Series(y).value_counts().index[:_MOST_BANDS]))
        X, y, n_bands = [X[row] for row in rows], y[rows], _MOST_BANDS
        title = f"The series of the {_MOST_BANDS} largest classes"
    channels = [channel] if channel else range(1, min(n_channels, _MOST_CHANNELS) + 1)
    return [
        figure(
            title + (f", channel {number} of {n_channels}" if n_channels > 1 else ""),
            partial(plot.series, X, y, channel=number - 1),
            wide=len(channels) == 1,
            height=max(2.8, 0.9 + 0.65 * n_bands),
        )
        for number in channels
    ]


def model_section(title: str, model: Any, X: Any, y: Any, preparation: Preparation) -> Section:
    """Those figures of the search and the boundary that apply to this model."""
    figures = search_figures(model)
    if not is_regressor(model):
        names = preparation.table.feature_names if preparation.table else None
        draw = partial(plot.boundary, model, X, y, feature_names=names)
        figures.append(figure("The boundary", draw, wide=True, height=5))
        if X.shape[1] == 2 and is_classifier(model) and len(model.classes_) == 2:
            idea = "The idea of a kernel: a plane in three dimensions is a curve in two"
            figures.append(figure(idea, partial(plot.lift, X, y), wide=True, projection="3d"))
    words = "Features and parameters are as the model takes them, after any scaling."
    return Section(title, words=words, figures=figures)


def search_figures(model: Any) -> list[Figure]:
    """Those that apply, if the model is a search."""
    figures = []
    cells = pd.DataFrame(model.cv_results_["params"] if isinstance(model, BaseSearch) else [])
    searched = {name for name in ("C", "gamma") if name in cells and cells[name].nunique() > 1}
    if "gamma" in searched and "gamma" in model.best_params_:
        figures.append(figure("The search over C and gamma", partial(plot.grid, model)))
    if "C" in searched:
        figures.append(
            figure("Score and support vectors against C", partial(plot.against_C, model))
        )
    return figures


def certificate_section(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Section:
    """The evidence that the fit is optimal, and where its rows lie."""
    places = _CLASS_PLACES if is_classifier(model) else _ONE_CLASS_PLACES
    places = _TUBE_PLACES if is_regressor(model) else places
    return problems_section(certify(model, X, y, sample_weight), places)


def problems_section(certificate: Certificate, places: Mapping[str, str] = {}) -> Section:
    """The binary problems, the least exact first, with a count of the rows in each of `places`."""
    problems = certificate.problems
    tol = max(problem.tol for problem in problems)
    worst = sorted(problems, key=lambda problem: -problem.kkt_violation)
    rows = [
        [
            brief(problem.name),
            *(f"{value:,.6g}" for value in (problem.primal, problem.dual)),
            *(f"{value:.1e}" for value in (problem.duality_gap, problem.kkt_violation)),
            f"{problem.margin_width:.3g}",
            *(f"{np.sum(np.asarray(problem.place) == place):,}" for place in places),
        ]
        for problem in (problems if len(problems) <= MOST_ROWS else worst[: MOST_ROWS // 2])
    ]
    headings = ["Problem", "Primal", "Dual", "Duality gap", "KKT violation", "Margin width"]
    headings += places.values()
    note = f"The {len(rows)} of {len(problems):,} problems with the largest KKT violation."
    return Section(
        "Certificate",
        {
            "Largest KKT violation": f"{worst[0].kkt_violation:.1e}",
            "Tolerance": f"{tol:.1e}",
            "Within tolerance": "yes" if worst[0].kkt_violation <= tol else "no",
        },
        "Recomputed from the model and its training data. The optimum lies between the dual and "
        "the primal objective, so no model with these parameters does better by more than the gap.",
        [PageTable(headings, rows, range(1, 10), note=note if len(rows) < len(problems) else "")],
    )


def _shape(data: Dataset, left_out: Sequence[str]) -> dict[str, str]:
    X = data.X
    if data.is_series:
        channels, lengths = zip(*(np.atleast_2d(case).shape for case in X), strict=True)
        length = " to ".join(f"{n:,}" for n in sorted({min(lengths), max(lengths)}))
        facts = {"Channels": f"{channels[0]:,}", "Length": length}
        missing = sum(np.isnan(case).sum() for case in X)
    else:
        if left_out:
            X = named_table(data).drop(columns=list(left_out))
        facts = {"Features": f"{X.shape[1]:,}"}
        missing = np.asarray(pd.isna(X.data if sparse.issparse(X) else X)).sum()
        if sparse.issparse(X):
            facts["Not zero"] = f"{100 * X.nnz / max(1, X.shape[0] * X.shape[1]):.3g}%"
    return facts | ({"Missing values": f"{missing:,}"} if missing else {})


def _class_table(train: Dataset, test: Dataset | None) -> PageTable:
    parts = [Counter(part.y) for part in (train, test) if part is not None and part.y is not None]
    spelling = {} if train.labels is None else dict(zip(train.y, train.labels, strict=True))  # type: ignore[arg-type]
    classes = sorted(set().union(*parts), key=lambda label: (-parts[0][label], label))
    rows = [
        [
            brief(spelling.get(label, label)),
            *(cell for n in parts for cell in (f"{n[label]:,}", f"{n[label] / n.total():.1%}")),
        ]
        for label in classes[:MOST_ROWS]
    ]
    counts = ["Cases", "Share"] if len(parts) == 1 else ["Training", "Share", "Test", "Share"]
    return PageTable(["Class", *counts], rows, range(1, 5), note=more(len(classes), "classes"))


def _is_narrow(data: Dataset) -> bool:
    return (
        isinstance(data.X, np.ndarray) and not data.is_series and data.X.shape[1] <= 2 * MOST_ROWS
    )


def _column_table(data: Dataset, left_out: Sequence[str]) -> PageTable:
    table, rows = pd.DataFrame(data.X), []
    for position, column in enumerate(data.layout.columns[:MOST_ROWS]):
        if column.name in left_out:
            rows.append([brief(column.name), "ignored", "", ""])
            continue
        values = table.iloc[:, position].dropna()
        if values.empty or column.kind == "relational":
            summary = ""
        elif column.kind == "number":
            summary = f"{values.min():.4g} to {values.max():.4g}, median {values.median():.4g}"
        elif column.kind == "date":
            summary = f"{values.min().date()} to {values.max().date()}"
        else:
            summary = f"{values.nunique():,} different"
        rows.append([brief(column.name), column.kind, summary, f"{len(table) - len(values):,}"])
    note = more(table.shape[1], "columns")
    return PageTable(["Column", "Kind", "Values", "Missing"], rows, [3], note=note)


def sentences(notes: Sequence[str]) -> list[str]:
    return [note[:1].upper() + note[1:] for note in notes]


def more(total: int, things: str) -> str:
    return f"And {total - MOST_ROWS:,} more {things}." if total > MOST_ROWS else ""


def brief(text: object) -> str:
    line = "".join(c if c.isprintable() else " " for c in str(text))
    return line if len(line) <= 80 else f"{line[:79]}…"
