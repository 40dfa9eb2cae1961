"""Nominal columns: one indicator for each category."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io.spelling import as_text, value_positions, variants
from widemargin.preparation.encoder import Encoder, TrainingColumn
from widemargin.preparation.tally import Tally, Treatment

_RESPELLED = Treatment("matched {} to a category that is spelled a little differently")
_EMPTY = Treatment("took {} left empty as a category of their own")
_UNSEEN = Treatment("gave no category to {} that training never saw", unseen=True)


@dataclass(frozen=True, eq=False)
class Categories(Encoder):
    """A missing value is the category "". One that training never saw sets no indicator."""

    column: str
    categories: list[str]

    holds = "categories"
    note = "categories, one indicator each"

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        return column.kind == "string"

    @classmethod
    def learn(cls, column: TrainingColumn, scaling: str) -> Self:
        categories = set(column.texts)
        if not column.is_nominal:
            categories -= set(variants(column.texts))
        return cls(column.name, sorted(categories))

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.column}={category or '?'}" for category in self.categories]

    @property
    def indicators(self) -> int:
        return len(self.categories)

    def apply(self, table: pd.DataFrame, tally: Tally) -> sparse.csr_matrix:
        codes = self.places(as_text(table[self.column]), tally)
        known = codes >= 0
        starts = np.concatenate([[0], np.cumsum(known)])
        shape = len(codes), len(self.categories)
        return sparse.csr_matrix((np.ones(starts[-1]), codes[known], starts), shape=shape)

    def places(self, texts: np.ndarray, tally: Tally) -> np.ndarray:
        """Where each text is among the categories, or -1."""
        codes = value_positions(texts, self.categories)
        known = codes >= 0
        respelled = np.sum(known & (texts != np.array(self.categories, dtype=object)[codes]))
        tally.add(_RESPELLED, respelled, self.column)
        gaps = np.sum(known & (texts == ""))
        tally.add(_EMPTY, gaps, self.column)
        tally.add(_UNSEEN, np.sum(~known), self.column)
        return codes
