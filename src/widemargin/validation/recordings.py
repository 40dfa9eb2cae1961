"""Groups for the windows of a log, so that no fold learns from readings that it is tested on."""

from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd

from widemargin.engine.folds import FOLDS, codes_of
from widemargin.io import Dataset
from widemargin.notes import Notes
from widemargin.targets import Target
from widemargin.text import counted, option

_STRETCHES_OF_A_CLASS = 10


def kept_apart(data: Dataset, target: Target, notes: Notes) -> Dataset:
    """Windows with groups that share no reading: those they have, or else their recordings.

    A class with too few recordings to spread over folds has them cut into stretches, and loses the
    windows that reach back over a cut.
    """
    assert data.layout.windows
    overlapped = ceil(data.layout.windows.size / data.layout.windows.step) - 1
    recordings = codes_of(data.origins["recording"])
    if data.groups is not None:
        if overlapped and pd.Series(data.groups).groupby(recordings).nunique().max() > 1:
            raise ValueError(f"{option('groups')} parts windows that overlap; name a column")
        return data
    classes = codes_of(data.y) if target.has_classes else np.zeros_like(recordings)
    by_recording = pd.Series(recordings).groupby(recordings)
    place, length = by_recording.cumcount().to_numpy(), np.bincount(recordings)[recordings]
    siblings = pd.Series(recordings).groupby(classes).transform("nunique").to_numpy()
    wanted = np.where(siblings < FOLDS, np.ceil(_STRETCHES_OF_A_CLASS / siblings), 1)
    cuts = np.clip(length // (2 * overlapped + 1), 1, wanted.astype(int))
    stretch = place * cuts // length
    kept = stretch == np.maximum(place - overlapped, 0) * cuts // length
    unit = "recording" if cuts.max() == 1 else "stretch of a recording"
    notes.add(
        f"each {unit} stays in one fold; to score on new subjects, name them with "
        + option("groups", ...)
    )
    if not kept.all():
        notes.add(f"dropped {counted(np.sum(~kept), 'window')} that two stretches would share")
    return replace(data, groups=recordings * _STRETCHES_OF_A_CLASS + stretch).take(kept)
