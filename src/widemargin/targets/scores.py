"""How well predictions match labels, in counts and sums that do not grow with the rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widemargin import text
from widemargin.display import Displayed
from widemargin.io import Dataset
from widemargin.targets.metrics import shown, title_of

Batches = Iterable[tuple[Dataset, np.ndarray]]  # rows, and their predictions

_WIDEST_MATRIX = 160
_CONFUSIONS_LISTED = 15


@dataclass(frozen=True, repr=False)
class Scores(Displayed):
    """How well predictions match labels.

    Attributes
    ----------
    n_samples, score : the rows that were scored, and their accuracy or R² where that is defined
    facts : the scores in words
    details : dict
        A regression's "rmse" and "mae", the number of "outliers", or the scores of several
        "targets".
    labels, confusion : the classes, and the count of each pair (actual, predicted)
    metrics, baselines : on a test set, as `evaluate` gives them
    """

    n_samples: int
    score: float | None
    facts: dict[str, str]
    details: dict[str, Any] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)
    metrics: dict[str, float] = field(default_factory=dict)
    baselines: dict[str, float] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.to_text(self.facts)

    def to_dict(self) -> dict[str, Any]:
        """The value of "test" in the JSON of `train`."""
        matrix = {"confusion": {"labels": self.labels, "matrix": self.matrix()}}
        scores = {"metrics": self.metrics, "baselines": self.baselines}
        return {"n_samples": self.n_samples, **(self.details or matrix), **scores}

    def to_text(self, facts: dict[str, str]) -> str:
        """These facts, and under them the confusion matrix or as much of it as can be read."""
        heads = labels = self.labels
        if each := self.cells_of_each():
            return f"{text.table(facts.items())}\n\n{text.table(each, range(1, len(each[0])))}"
        if not labels:
            return text.table(facts.items())
        if sum(len(label) + 2 for label in labels) > _WIDEST_MATRIX / 2:
            heads = [f"#{number}" for number in range(1, len(labels) + 1)]
            labels = [f"{head} {label}" for head, label in zip(heads, labels, strict=True)]
        if 4 * len(labels) <= _WIDEST_MATRIX:
            title = "Confusion matrix (rows: actual, columns: predicted)"
            rows = [["", *heads], *([a, *n] for a, n in zip(labels, self.matrix(), strict=True))]
        else:
            errors = [[a, b, n] for (a, b), n in self.confusion.most_common() if a != b]
            title = "Commonest confusions"
            rows = [["actual", "predicted", "rows"], *errors[:_CONFUSIONS_LISTED]]
        return f"{text.table(facts.items())}\n\n{title}\n{text.table(rows, range(1, len(rows[0])))}"

    def matrix(self) -> list[list[Any]]:
        """The `confusion`, with a row for each actual label and a column for each predicted one."""
        return [[self.confusion[actual, guess] for guess in self.labels] for actual in self.labels]

    def cells_of_each(self) -> list[list[str]]:
        """With several targets, a table of each one's scores, under its headings."""
        if not (targets := self.details.get("targets")):
            return []
        _, *metrics = next(iter(targets.values()))
        rows = [["Target", "Rows", *map(title_of, metrics)]]
        for name, own in targets.items():
            rows.append([name, f"{own['n_samples']:,}", *(shown(k, own[k]) for k in metrics)])
        return rows
