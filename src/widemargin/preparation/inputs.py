"""A model's input: later rows, in whatever form they come, read as training's were."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse

from widemargin.io import Column, Layout, frames
from widemargin.io.columns import shown
from widemargin.io.foreign import are_columns, are_records, as_native, is_a_dict
from widemargin.io.request import Request
from widemargin.io.spelling import as_text, positions
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.mismatch import FEWEST_ROWS, Watch, records_of
from widemargin.preparation.shortcut import Records, Shortcut
from widemargin.preparation.table import Table, are_positions, as_rows, numbered
from widemargin.preparation.tally import Tally
from widemargin.preparation.transformer import Preparation
from widemargin.text import listed


@dataclass(frozen=True, eq=False)
class ModelInput:
    """What a model knows of its input. `time` is the column that its folds were ordered by."""

    preparation: Preparation
    layout: Layout | None
    familiar: Familiar | None
    time: str | None

    @cached_property
    def watch(self) -> Watch | None:
        if not self.layout:
            return None
        return Watch.of(self.preparation, self.layout, self.time, self.familiar)

    def columns_of(self, X: Any) -> list[Column | None] | None:
        """What is known of each of X's columns. None if they cannot be told."""
        table, layout = self.preparation.table, self.layout
        if not layout or layout.is_series or isinstance(X, list) or sparse.issparse(X):
            return None
        if (known := frames.by_name(X, layout)) or not (table and layout.columns and X.ndim == 2):
            return known
        records = records_of(table, layout)
        for names in table.columns, table.used_columns:  # by position, with those not needed
            if len(names) == X.shape[1]:
                return [records.get(name) for name in names]
        return None

    def read(self, X: Any) -> Any:
        """X in a form that `read` gives, with its cells in training's types and units."""
        X = as_rows(self.framed(X))
        known = self.columns_of(X)
        return frames.conform(X, known, Request("")) if known else X

    def framed(self, X: Any) -> Any:
        """Records, and tables that are not pandas', as a DataFrame. Anything else stays."""
        records = self._records(X)
        if records is None:
            return as_native(X)
        frame = as_native(records)
        for key, column in zip(frame.columns, self.columns_of(frame) or (), strict=False):
            if column and column.name in self._needed:
                _require_a_value(records, key)
        return frame

    def quickly(self, X: Any, tally: Tally) -> Any:
        """The features of a few plain rows. None for others, and the tally is then of no use."""
        if self._shortcut is None:
            return None
        records = self._records(X) or self._few_rows(X)
        if not records or len(records) >= FEWEST_ROWS:  # so many are also checked as a whole
            return None
        features = self._shortcut.features(records, tally)
        if features is not None:
            for step in self.preparation.steps_[1:]:
                features = step.apply(features, tally)
        return features

    def refuse_a_log(self, X: Any) -> None:
        """Each of its readings would pass for a very short series."""
        layout = self.layout
        if not (layout and layout.windows) or isinstance(X, list) or X.ndim != 2:
            return
        channels = {column.name for column in layout.columns}
        has_channels = isinstance(X, pd.DataFrame) and not channels.isdisjoint(X.columns)
        if has_channels or 2 * X.shape[1] < layout.windows.size:
            raise ValueError(
                f"this model takes windows of {layout.windows.size} readings. To cut a log into "
                "them, use widemargin.predict(model, log)"
            )

    @cached_property
    def _table(self) -> Table | None:
        """The step that takes the rows as they are given, if that is a table."""
        table = self.preparation.table
        return table if table and table is self.preparation.steps_[0] else None

    @cached_property
    def _needed(self) -> dict[str, None]:
        return dict.fromkeys(self._table.needed_columns if self._table else ())

    @cached_property
    def _has_names(self) -> bool:
        table = self._table
        is_named = bool(table and table.columns != numbered(len(table.columns)))
        return self.layout.header if self.layout else is_named

    @cached_property
    def _shortcut(self) -> Shortcut | None:
        table, layout = self._table, self.layout
        if not (table and layout) or layout.is_series:
            return None
        return Shortcut.of(table, records_of(table, layout))

    def _records(self, X: Any) -> Records | None:
        """X as records, if it is one record or a list of them."""
        if isinstance(X, str):
            return [{self._only_column(): X}]
        if isinstance(X, pd.Series) and self._is_a_row(X):
            if not self._has_names:  # and so its cells go by position, as a frame's do
                return [self._by_position(X.tolist())]
            if X.index.has_duplicates:
                repeated = X.index[X.index.duplicated()]
                raise ValueError(f"several columns have the same name: {listed(repeated)}")
            return [dict(zip(X.index.tolist(), X.tolist(), strict=True))]
        if is_a_dict(X) and not are_columns(X):
            X = [X]
        if not are_records(X):
            return None
        is_named = self._has_names if self._table else self.layout and self.layout.windows
        return X if is_named else [*map(self._in_order, X)]

    def _few_rows(self, X: Any) -> Records | None:
        """The rows of a small frame or array, as records."""
        if not (isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2 and len(X) < FEWEST_ROWS):
            return None
        if isinstance(X, np.ndarray):
            return [*map(self._by_position, X.tolist())] if X.dtype.kind in "iuf" else None
        if not (self._has_names and X.columns.is_unique):
            return None
        names = X.columns.tolist()
        return [dict(zip(names, row, strict=True)) for row in X.to_numpy(object).tolist()]

    def _by_position(self, cells: list[Any]) -> dict[Any, Any]:
        names = self._table.columns if self._table else []
        keys = names if len(names) == len(cells) else range(len(cells))
        return dict(zip(keys, cells, strict=True))

    def _in_order(self, record: Mapping[Any, Any]) -> dict[Any, Any]:
        """A record for a model that was never told its columns' names."""
        if self._table:
            for keys in self._table.columns, range(len(record)):
                if record.keys() == set(keys):
                    return self._by_position([record[key] for key in keys])
            # The order of names is often chance, as in JSON. That of rising numbers is not.
            if len(record) == 1 or are_positions(pd.Index([*record])):
                return self._by_position([*record.values()])
        raise ValueError(
            "this model was trained without names for its columns, so a record's keys tell it "
            "nothing: give the values in training's order, as [[...]]"
        )

    def _is_a_row(self, X: pd.Series) -> bool:
        """As opposed to a column, of texts or of series."""
        if len(self._needed) == 1:
            has_the_name = positions(as_text([*self._needed]), [*as_text(X.index)])[0] >= 0
            return bool(has_the_name)
        return len(X) > 0 and (self._has_names or not is_list_like(X.iloc[0]))

    def _only_column(self) -> str:
        if len(self._needed) == 1:
            return next(iter(self._needed))
        takes = f"{listed([*self._needed])}: give a dict" if self._needed else "arrays"
        raise ValueError(
            f"a string is a record only for a model of one column, and this one takes {takes}. "
            "For a file, use widemargin.predict(model, path)"
        )


def _require_a_value(records: Records, key: Any) -> None:
    """In a frame, an absent key would pass for a gap."""
    for number, record in enumerate(records, 1):
        if key not in record:
            raise ValueError(
                f"record {number:,} lacks {shown(key)}, which the model needs. None is a missing "
                "value"
            )
        if is_list_like(record[key]):
            kind = type(record[key]).__name__
            raise ValueError(f"record {number:,}: {shown(key)} must be one value, not a {kind}")
