"""Whether later rows mean what the training rows meant: cell by cell, and then as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from widemargin.io import Column, Layout
from widemargin.io.measures import ranges_of
from widemargin.io.spelling import as_text, value_positions
from widemargin.preparation.categories import Categories
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.table import Table
from widemargin.preparation.transformer import Preparation
from widemargin.text import counted, listed

# Columns matter if together they account for this share of the variance of the model's values.
MATTERS = 0.1
_WEIGHT_OUTSIDE = 10  # a value far out of range moves an answer so much more than a wrong usual one
_FEW_LEFT = 0.1  # of the cells that would usually be in order
_LEAST_USUAL, _BY_CHANCE = 0.1, 5e-7
_ROWS_GLANCED_AT = 100
FEWEST_ROWS = 7  # that are all odd by a lesser chance than that, and so a fault of the whole


class State(IntEnum):
    """What is odd about a cell."""

    USUAL = 0
    EMPTY = 1
    NEW = 2  # a category that training lacked
    OUTSIDE = 3  # far beyond training's range
    SMALL = 4  # under training's least, or far nearer to 0 than its usual values


@dataclass(frozen=True, eq=False)
class Watch:
    """The columns that a model needs, or its log's channels, with what is known of each."""

    columns: dict[str, Column]
    table: Table | None
    times: Sequence[str] = ()
    small: Any = 0  # by column, the size under which a number is SMALL

    @classmethod
    def of(
        cls, preparation: Preparation, layout: Layout, time: str | None, familiar: Familiar | None
    ) -> Self | None:
        """None if the rows have no columns. Time passes, so it has no usual range."""
        small = 0 if not familiar or familiar.small is None else familiar.small
        if layout.windows and not preparation.channel:
            return cls({column.name: column for column in layout.columns}, None, (), small)
        table = preparation.table
        if not (table and table is preparation.steps_[0] and layout.columns):
            return None
        known = records_of(table, layout)
        # A correction, or the series kernel, may make the level of a spectrum irrelevant.
        free = {time, *(table.columns if preparation.series else ())}
        free.update(table.spectra.columns if table.spectra else ())
        needed = {name: known.get(name, Column(name)) for name in table.needed_columns}
        times = [name for name, column in needed.items() if name == time or column.kind == "date"]
        unranged = {name: replace(needed[name], range=None) for name in free if name in needed}
        return cls(needed | unranged, table, times, small)

    def states(self, X: Any) -> np.ndarray:
        """By row and column. The rows have been read as training's were."""
        frame = self._frame(X)
        states = np.zeros(frame.shape, np.int8)
        is_number = _are_numbers(frame)
        columns = [c for c, flag in zip(self.columns.values(), is_number, strict=True) if flag]
        values = frame.loc[:, is_number].to_numpy(float)
        small = np.broadcast_to(self.small, is_number.shape)[is_number]
        states[:, is_number] = _of_numbers(values, columns, small)
        categories = self._categories
        for at, name in enumerate(self.columns):
            if name in categories or not is_number[at]:
                states[:, at] = _of_texts(frame.iloc[:, at], categories.get(name))
        return states

    def without_times(self, X: Any) -> pd.DataFrame:
        frame = self._frame(X)
        return frame.assign(**{name: frame[name].mask([True] * len(frame)) for name in self.times})

    def usual_shares(self, X: Any) -> np.ndarray:
        """How often each column's cells will be odd in rows like these training rows.

        A category is new about as often as one occurs only once (Good 1953).
        """
        shares, frame = (self.states(X) != State.USUAL).mean(axis=0), self._frame(X)
        for at in np.flatnonzero(frame.columns.isin(self._categories)):
            shares[at] += np.sum(frame.iloc[:, at].value_counts() == 1) / len(frame)
        return shares.clip(max=1)

    def small_sizes(self, X: Any) -> np.ndarray:
        """A quarter of the size that nine in ten of these training rows exceed, in each column."""
        frame = self._frame(X)
        is_number = _are_numbers(frame) & [bool(column.range) for column in self.columns.values()]
        sizes = np.sort(np.abs(frame.loc[:, is_number].to_numpy(float)), axis=0)
        tenths = np.isfinite(sizes).sum(axis=0) // 10
        small = np.zeros(len(is_number))
        small[is_number] = np.nan_to_num(sizes[tenths, np.arange(len(tenths))]) / 4
        return small

    @property
    def _categories(self) -> Mapping[str, list[str]]:
        encoders = self.table.encoders if self.table else ()
        return {each.column: each.categories for each in encoders if isinstance(each, Categories)}

    def _frame(self, X: Any) -> pd.DataFrame:
        if self.table:
            return self.table.matched(X)[[*self.columns]]
        peaks = [np.fmax.reduce(np.atleast_2d(window), axis=1) for window in X]
        return pd.DataFrame(np.reshape(peaks, (-1, len(self.columns))), columns=[*self.columns])


def records_of(table: Table, layout: Layout) -> dict[str, Column]:
    """What reading learnt of the table's columns, by the table's names for them."""
    names = [column.name for column in layout.columns] if layout.header else table.columns
    return dict(zip(names, layout.columns, strict=False))


def are_strange(states: np.ndarray, reliance: np.ndarray | None) -> np.ndarray:
    """Whether each row is empty, or far out of range in columns that matter."""
    is_empty = (states == State.EMPTY).all(axis=1)
    if reliance is None:
        return is_empty
    return is_empty | ((states == State.OUTSIDE) @ _at_least_one(reliance) >= MATTERS)


@dataclass
class Mismatch:
    """Counts what is odd in any number of batches, and tells if that is too much to answer for.

    A model that `seeks_the_unusual` is there to be given strange rows, but not empty ones.
    """

    watch: Watch | None
    reliance: np.ndarray | None  # this and the next are as in `Familiar`
    usually_odd: np.ndarray | None
    seeks_the_unusual: bool
    rows: int = 0
    unfamiliar: int = 0
    counts: Any = 0  # by state and column

    def add(self, rows: int, states: np.ndarray | None, unfamiliar: int = 0) -> None:
        self.rows += rows
        if states is not None:
            counts = np.array([np.sum(states == state, axis=0) for state in State])
            counts[State.USUAL] = 0
            if self.seeks_the_unusual:
                counts[State.NEW :] = 0
            self.counts += counts
        if not self.seeks_the_unusual:
            self.unfamiliar += unfamiliar

    def at_a_glance(self, X: Any) -> str | None:
        """The `cause`, by the cells of a few of these rows alone."""
        if not self.watch or self.reliance is None or len(X) < FEWEST_ROWS:
            return None
        states = self.watch.states(X[:: 1 + len(X) // _ROWS_GLANCED_AT])
        states[states == State.SMALL] = State.USUAL  # as in a plot, which sets a column to 0
        self.add(len(states), states)
        return self.cause

    @property
    def cause(self) -> str | None:
        reliance, usual = self.reliance, self.usually_odd
        odd = self.counts.sum(axis=0) if np.ndim(self.counts) else np.zeros(0)
        if odd.size and reliance is not None and usual is not None:
            lost = np.flatnonzero(self._are_nearly_all(odd, usual))
            is_outside = self.counts.argmax(axis=0) == State.OUTSIDE
            weights = (_at_least_one(reliance) * np.where(is_outside, _WEIGHT_OUTSIDE, 1))[lost]
            if weights.sum() >= MATTERS:
                return self._faults(lost[np.argsort(-weights, kind="stable")])
        if not self._are_nearly_all(self.unfamiliar, 0):
            return None
        cause = f"{self.unfamiliar:,} of {counted(self.rows, 'row')} are unlike any training row"
        worst = [at for at in np.argsort(-odd, kind="stable") if 4 * odd[at] > self.rows]
        return f"{cause}: {self._faults(np.array(worst))}" if worst else cause

    def _are_nearly_all(self, counts: Any, usual: Any) -> Any:
        chance = bdtrc(np.maximum(counts - 1, 0), self.rows, np.maximum(usual, _LEAST_USUAL))
        are_few_left = self.rows - counts <= _FEW_LEFT * (1 - usual) * self.rows
        return are_few_left & (counts > 0) & (chance < _BY_CHANCE)

    def _faults(self, places: np.ndarray) -> str:
        assert self.watch
        names, states = [*self.watch.columns], self.counts.argmax(axis=0)
        faults = []
        for state in dict.fromkeys(states[places].tolist()):
            own = [names[at] for at in places if states[at] == state]
            faults.append(_in_words(State(state), own, self.watch.columns[own[0]]))
        return "; ".join(faults)


def _in_words(state: State, names: list[str], first: Column) -> str:
    which = listed([*map(repr, names)])
    if state == State.EMPTY:
        return f"there are no values in {which}, which the model relies on"
    if state == State.NEW:
        return f"the categories in {which} are none that training had"
    low, high = first.range or (np.nan, np.nan)
    usual = f"{low:.4g} to {high:.4g} {first.unit or ''}".strip()
    usual += "" if len(names) == 1 else " in the first"
    how = "are far smaller than" if state == State.SMALL else "lie far from"
    return f"the values in {which} {how} training's ({usual}), as in another unit"


def _at_least_one(reliance: np.ndarray) -> np.ndarray:
    """Columns that move together each account for little, though they make all of an answer."""
    return reliance / (min(1, reliance.sum()) or 1)


def _are_numbers(frame: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind in "iufb" for dtype in frame.dtypes])


def _of_numbers(values: np.ndarray, columns: list[Column], small: np.ndarray) -> np.ndarray:
    low, high = ranges_of(columns)
    margin = (high - low) / 4
    # Skewed amounts start near 0, where only their ratio tells.
    floor = np.where(low > 0, np.maximum(low - margin, low / 2), low - margin)
    states = np.zeros(values.shape, np.int8)
    states[(values < low) | (np.abs(values) < small)] = State.SMALL
    states[(values < floor) | (values > high + margin)] = State.OUTSIDE
    states[np.isnan(values)] = State.EMPTY
    return states


def _of_texts(cells: pd.Series, categories: list[str] | None) -> np.ndarray:
    if cells.dtype.kind in "mM":
        return np.where(cells.isna(), State.EMPTY, State.USUAL)
    texts = as_text(cells)
    is_new = value_positions(texts, categories) < 0 if categories else False
    return np.where(texts == "", State.EMPTY, np.where(is_new, State.NEW, State.USUAL))
