"""The refusal of one cell, for what it holds."""

from widemargin.io.dataset import DataError

_MOST_SHOWN = 60  # characters


class CellError(DataError):
    """A `cell` of a `column` has a `fault`. Its `row` counts the rows of data, from 1."""

    def __init__(self, column: str, cell: str, fault: str, row: int) -> None:
        super().__init__(column, cell, fault, row)
        self.column, self.cell, self.fault, self.row = column, cell, fault, row

    def __str__(self) -> str:
        return self.at(f"row {self.row:,}")

    def at(self, place: str) -> str:
        """The refusal, for a cell at this place, such as "line 7"."""
        shown = self.cell if len(self.cell) <= _MOST_SHOWN else f"{self.cell[:_MOST_SHOWN]}..."
        return f"{place}, column {self.column!r}: {shown!r} {self.fault}"
