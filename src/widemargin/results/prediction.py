"""What `predict` found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from widemargin.targets.scores import Scores


@dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` found. What has an entry for each row is None if it was written out.

    Attributes
    ----------
    predictions, probabilities : for each row; the second has a column for each class
    scores, notes : the scores, if there are labels; what was filled in, and what is in doubt
    origins : each sample's name, or each window's start, as for a `Dataset`
    intervals, sets : for each row, its low and high end, or whether each class is in its set
    unfamiliar : whether each row is unlike every training row. None for an older model.
    kept : the columns of `keep`, as text

    With several targets, the predictions, probabilities, intervals and sets are by row and target.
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
