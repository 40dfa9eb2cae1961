"""The sections that a reviewer asks for: each class's scores, the split, and checksums."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from widemargin.commands.provenance import in_words
from widemargin.io import Dataset, checksums
from widemargin.preparation.columns import named_table
from widemargin.report.layout import PageTable, Section
from widemargin.report.sections import MOST_ROWS, brief, more, sentences
from widemargin.results.comparison import Comparison, Result
from widemargin.results.evaluation import Evaluation
from widemargin.results.provenance import Provenance
from widemargin.targets.metrics import shown, title_of
from widemargin.text import listed
from widemargin.validation.predictions import Predictions
from widemargin.validation.statistics import interval, interval_of

_MCC = "matthews_corrcoef"
_MOST_FOLDS = 100
_TITLE = "Precision and recall"
_WORDS = (
    "Precision is the share that is right of the rows called a class, and recall the share that is "
    "found of the rows that have it. MCC is Matthews' correlation: 1 if all is right, and 0 by "
    "chance."
)


def class_sections(result: Evaluation) -> list[Section]:
    """Each class's precision and recall, and MCC. For several labels, each one's own."""
    if result.targets:
        each = {name: own.held_out for name, own in result.targets.items() if _has_classes(own)}
        return [_side_by_side("Label", each)] if each else []
    if not _has_classes(result):
        return []
    held_out = result.held_out
    sizes = np.bincount(held_out.truth, minlength=len(held_out.classes))
    rows = [
        [
            brief(held_out.names[code]),
            f"{sizes[code]:,}",
            *_share_right(held_out, held_out.predicted == code),
            *_share_right(held_out, held_out.truth == code),
        ]
        for code in np.argsort(-sizes, kind="stable")[:MOST_ROWS]
    ]
    headings = "Class", "Rows", "Precision", "95% interval", "Recall", "95% interval"
    low, high = (shown(_MCC, end) for end in interval_of(held_out, _MCC))
    facts = {"MCC": shown(_MCC, held_out.score(_MCC)), "Its 95% interval": f"{low} to {high}"}
    table = PageTable(headings, rows, range(1, 6), note=more(len(sizes), "classes"))
    return [Section(_TITLE, facts, _WORDS, [table])]


def comparison_sections(result: Comparison) -> list[Section]:
    """Each method's precision, recall and MCC; and the split."""
    if result.provenance is None:
        return []
    held_out, page = result.provenance.held_out, []
    if held_out.classes is not None and not result.cells_of_each():
        codes = pd.Index(held_out.classes).get_indexer
        each = {k.title: replace(held_out, predicted=codes(k.predictions)) for k in result.results}
        page.append(_side_by_side("Method", each))
    tuned = [row for row in result.results[1:] if any(row.params)]
    return [*page, split_section(result.provenance, result.metric, tuned)]


def split_section(provenance: Provenance, metric: str, rivals: Sequence[Result] = ()) -> Section:
    """How the rows were divided and why, and what was fitted in each fold."""
    held_out, choices = provenance.held_out, provenance.choices
    rows = []
    for fold, choice in enumerate(choices[:_MOST_FOLDS]):
        own = held_out.take(np.flatnonzero(held_out.fold == fold))
        cells = [f"{fold + 1}", f"{len(own.truth):,}", shown(metric, own.score(metric)), choice]
        rows.append([*cells, *(in_words(rival.params[fold]) for rival in rivals)])
    headings = ["Fold", "Rows scored", title_of(metric), "The SVM that it chose"]
    headings += [rival.title for rival in rivals]
    note = "Each fold chose on its own training rows. Its score is of few rows, and so is noisy."
    if len(choices) > _MOST_FOLDS:
        note += f" There are {len(choices) - _MOST_FOLDS:,} more folds."
    tables = [PageTable(headings, rows, range(3), note=note)] if len(choices) > 1 else []
    [design] = sentences([provenance.design])
    return Section("The split", {"Division": design}, provenance.reason, tables)


def checksum_section(
    files: dict[str, str], train: Dataset, test: Dataset | None, ignored: Sequence[str]
) -> Section:
    """That of each file, and that of the values, which need not have come from one."""
    rows = [[brief(os.path.basename(path)), checksum] for path, checksum in files.items()]
    for title, data in ("The rows as read", train), ("The test rows as read", test):
        if data is not None:
            X = (
                named_table(data, train).drop(columns=ignored, errors="ignore")
                if ignored
                else data.X
            )
            rows.append([title, checksums.of_values(X, data.y)])
    words = "A file's is what sha256sum prints. That of rows is of their labels and used columns."
    return Section("Checksums", words=words, tables=[PageTable(["Data", "SHA-256"], rows)])


def _has_classes(result: Evaluation) -> bool:
    return result.held_out.classes is not None and result.metric != "inliers"


def _share_right(held_out: Predictions, rows: np.ndarray) -> list[str]:
    if not rows.any():
        return ["undefined", ""]
    correct = (held_out.truth == held_out.predicted)[rows]
    low, high = interval(correct, held_out.fold, held_out.units[rows])
    return [f"{correct.mean():.2%}", f"{low:.2%} to {high:.2%}"]


def _side_by_side(heading: str, each: dict[str, Predictions]) -> Section:
    """Of the positive class, or else as the mean over the classes."""
    first = next(iter(each.values()))
    metrics, note = ["precision_macro", "recall_macro"], "Both are means over the classes."
    if len(first.classes) == 2:
        positives = [*dict.fromkeys(brief(own.names[1]) for own in each.values())]
        which = "the class" if len(positives) == 1 else "each label's positive class:"
        metrics, note = ["precision", "recall"], f"Both are of {which} {listed(positives)}."
    rows = [
        [brief(name), *(f"{own.score(k):.2%}" for k in metrics), shown(_MCC, own.score(_MCC))]
        for name, own in each.items()
    ]
    table = PageTable([heading, "Precision", "Recall", "MCC"], rows, range(1, 4), note=note)
    return Section(_TITLE, words=_WORDS, tables=[table])
