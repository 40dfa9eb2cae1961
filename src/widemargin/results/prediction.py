"""What `predict` found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from widemargin import text
from widemargin.display import Displayed
from widemargin.targets import Target
from widemargin.targets.scores import Scores

_ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Displayed):
    """What `predict` found. What has an entry for each row is None if it was written out.

    With several targets, the predictions, probabilities, intervals and sets are by row and target.

    Attributes
    ----------
    predictions, probabilities : for each row; the second has a column for each class
    scores, notes : the scores, if there are labels; what was filled in, and what is in doubt
    origins : each sample's name, or each window's start, as for a `Dataset`
    intervals, sets : for each row, its low and high end, or whether each class is in its set
    unfamiliar : whether each row is unlike every training row. None for an older model.
    kept : the columns of `keep`, as text
    target : the model's kind of label, which knows how its answers are written
    """

    predictions: np.ndarray | None
    probabilities: np.ndarray | None
    scores: Scores | None
    notes: list[str]
    origins: pd.DataFrame | None = None
    intervals: np.ndarray | None = None
    sets: np.ndarray | None = None
    unfamiliar: np.ndarray | None = None
    kept: pd.DataFrame | None = None
    target: Target | None = None

    def cells(self, most: int) -> list[tuple[str, ...]]:
        """A table of the first so many rows, under its headings."""
        parts = self.predictions, self.intervals, self.sets, self.probabilities
        answers, *more = (None if part is None else part[:most] for part in parts)
        if answers is None:
            return []
        columns = [] if self.kept is None else [*self.kept[:most].items()]
        if self.target:
            columns += self.target.columns(answers, *more)
        else:
            columns.append(("prediction", map(str, answers)))
        headings, cells = zip(*columns, strict=True)
        return [headings, *zip(*cells, strict=True)]

    def __repr__(self) -> str:
        paragraphs = ["The predictions were written out."]
        if self.predictions is not None:
            paragraphs = [text.table(self.cells(_ROWS_SHOWN))]
            if len(self.predictions) > _ROWS_SHOWN:
                paragraphs[0] += f"\nand {len(self.predictions) - _ROWS_SHOWN:,} more"
        if self.scores:
            paragraphs.append(repr(self.scores))
        return "\n\n".join([*paragraphs, *(text.wrapped(f"Note: {n}.") for n in self.notes)])
