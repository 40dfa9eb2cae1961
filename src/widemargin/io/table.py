"""What every tabular format is read into, before a target is chosen or a column typed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from widemargin.io import spelling
from widemargin.io.dataset import Column, Layout


@dataclass
class RawTable:
    """A file's cells, or a chunk of them, before they are typed.

    `numbers` (an array or CSR) holds the cells that are plain numbers, NaN for those that are
    plainly missing and infinity for the rest. `cells` gives the text of the columns at some
    positions; most columns never need it. `layout` holds what the format's reader settled.
    `indicators` are nominal columns of 0 and 1 which, as features, are to be numbers. Those
    `aside` are no features: they are in `origins`, which says where each row is from. `units` are
    those that a row under the header states, such as "kg".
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
    aside: tuple[int, ...] = ()
    origins: pd.DataFrame | None = None
    units: dict[int, str] = field(default_factory=dict)
    labels: tuple[int, ...] = ()  # the columns that the file says are targets

    def named(self, positions: Iterable[int]) -> list[str]:
        return [self.names[position] for position in positions]

    def find(self, name: str) -> int | None:
        """Where a name is, however it is spelled; but a whole number may mean a position."""
        if name in self.names:
            return self.names.index(name)
        (at,) = spelling.positions(np.array([name], object), self.names).tolist()
        return None if at < 0 or name.lstrip("-").isdecimal() else at

    def setting_aside(self, position: int, role: str) -> Self:
        column = pd.Series(self.cells([position])[0], dtype=object)
        origins = pd.DataFrame(self.origins).assign(**{role: column})
        return replace(self, aside=(*self.aside, position), origins=origins)
