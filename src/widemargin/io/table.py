"""What every tabular format is read into, before a target is chosen or a column typed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widemargin.io.dataset import Column, Layout


@dataclass
class Table:
    """A file's cells, or a chunk of them, before they are typed.

    `numbers` (an array or CSR) holds the cells that are plain numbers, NaN for those that are
    plainly missing and infinity for the rest. `cells` gives the text of the columns at some
    positions; most columns never need it. `layout` holds what the format's reader settled.
    `indicators` are nominal columns of 0 and 1 which, as features, are to be numbers.
    """

    layout: Layout
    names: list[str]
    numbers: Any
    cells: Callable[[list[int]], list[list[Any]]]
    lines: np.ndarray
    line_word: str = "line"
    declared: dict[int, Column] = field(default_factory=dict)
    weights: np.ndarray | None = None
    indicators: tuple[int, ...] = ()
