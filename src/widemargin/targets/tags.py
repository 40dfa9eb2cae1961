"""Cells that hold several tags, such as "jazz;blues", and classes that only look as if they did."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io.spelling import as_text

SEPARATORS = ";|,"
_FEWEST_ROWS, _LEAST_SHARE = 2, 0.01  # that hold more than one tag


def tags_in(cell: str, separator: str) -> list[str]:
    return [tag for tag in map(str.strip, cell.split(separator)) if tag]


def separator_in(labels: Any) -> str | None:
    """The one that parts these labels into tags, if they are tags.

    A tag that follows another in one cell has another place elsewhere, as when it stands alone.
    The parts of a class's name, such as "Ely, UK" or "plant;tree;oak", keep their places.
    """
    counts = pd.Series(as_text(labels)).value_counts()
    for separator in SEPARATORS:
        places, rows = defaultdict(set), 0
        for cell, count in counts[counts.index != ""].items():
            tags = tags_in(str(cell), separator)
            rows += count * (len(tags) > 1)
            for place, tag in enumerate(tags):
                places[tag].add(place)
        moves = [len(own) > 1 for own in places.values() if max(own)]
        if rows >= max(_FEWEST_ROWS, _LEAST_SHARE * counts.sum()) and np.mean(moves) >= 0.5:
            return separator
    return None


def commonest_separator(labels: Any) -> str:
    """For labels that are known to be tags."""
    text = "".join(pd.unique(as_text(labels)))
    return max(SEPARATORS, key=text.count)


def listed_tags(labels: Any, separator: str) -> tuple[np.ndarray, np.ndarray]:
    """An entry for each tag of each row: the row, and the tag."""
    cells = [tags_in(cell, separator) for cell in as_text(labels)]
    rows = np.repeat(np.arange(len(cells)), [len(tags) for tags in cells])
    return rows, np.array([tag for tags in cells for tag in tags], dtype=object)
