"""What every reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from widemargin.text import counted, listed, printable

Kind = Literal["number", "nominal", "string", "date", "relational"]
Task = Literal["classification", "regression", "multi-label"]
# What a file declares by the kind that it gives its labels.
TASKS: dict[Kind | None, Task] = {"nominal": "classification", "number": "regression"}


class DataError(ValueError):
    """A file cannot be read as data. The message names the cause."""


class ModelFileError(ValueError):
    """A file cannot be read as a model. The message names the cause."""


@dataclass(frozen=True)
class Column:
    """One column of a table.

    Attributes
    ----------
    name : str
    kind : "number", "date", "nominal", "string" or "relational"
        In a DataFrame, float64, datetime64, or objects with None where missing. The file declares
        a nominal, a string may be a category or free text, and a relational cell is a DataFrame.
    date_format : str or None
        A `strptime` pattern, or "iso".
    unit : str or None
        That of its numbers, where the cells or a row under the header state one.
    missing : tuple of str
        The numbers and words that stand for a missing value in it.
    range : pair of float, or None
        Its least and greatest number.

    Examples
    --------
    >>> from widemargin import read
    >>> read("sample:iris").layout.columns[0]
    Column(name='sepal length (cm)', kind='number', date_format=None)
    """

    name: str
    kind: Kind = "number"
    date_format: str | None = None
    unit: str | None = field(default=None, repr=False, compare=False)
    missing: tuple[str, ...] = field(default=(), repr=False, compare=False)
    range: tuple[float, ...] | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Windows:
    """How a log is cut. Readings are usually `interval` apart, and over `gap` apart at a break."""

    size: int
    step: int
    time: str | None = None
    group: str | None = None
    interval: float | None = None
    gap: float | None = None


@dataclass(frozen=True)
class Layout:
    """What reading one file settled, and `read(path, like=layout)` imposes on the next.

    Attributes
    ----------
    format : str
    columns, target : tuple of Column, Column or None
        Those of X and y. Sparse and series formats have none, and an array's have no names.
    target_position, n_features : int or None
        The target's place among the columns, from 0, and the width of a two-dimensional X.
    header, is_series, transposed : bool
        Whether the columns had names, each case is a series, and each column was a sample.
    separator, quote, decimal, encoding : str or None
        How the text was written. The encoding is kept only if the caller named it.
    index_base : int or None
        Whether LIBSVM's indices count from 0 or 1.
    rows_are_channels : bool or None
        Whether each row inside an ARFF relation is a channel, or a point in time.
    windows : Windows or None
        How a log was cut.
    targets, target_positions : tuple of Column, tuple of int
        Those of several targets, in place of `target` and `target_position`.
    sheet : str or None
        The workbook's sheet. Of a later one's sheets that have the columns, it is preferred.

    Examples
    --------
    >>> from widemargin import read
    >>> layout = read("sample:iris").layout
    >>> layout.n_features, layout.target_position
    (4, 4)
    """

    format: str
    columns: tuple[Column, ...] = ()
    target: Column | None = None
    target_position: int | None = None
    n_features: int | None = None
    header: bool = False
    separator: str | None = None
    decimal: str | None = None
    index_base: int | None = None
    is_series: bool = False
    quote: str | None = None
    encoding: str | None = None
    rows_are_channels: bool | None = None
    transposed: bool = False
    windows: Windows | None = None
    targets: tuple[Column, ...] = ()
    target_positions: tuple[int, ...] = ()

    @property
    def labels(self) -> tuple[Column, ...]:
        """The columns of y, however many."""
        return (self.target,) if self.target else self.targets

    sheet: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The cases in a file.

    Attributes
    ----------
    X : ndarray, CSR matrix, DataFrame or list
        A float array for a table of numbers, CSR for sparse rows, and a DataFrame for a table with
        other kinds of column. Series are an array (cases, length) or (cases, channels, length), or
        where lengths differ a list of arrays (length,) or (channels, length). Gaps are NaN.
    y : ndarray or None
        Numbers where every label is one (NaN where missing), else strings (None where missing).
        Several targets have a column each.
    labels : ndarray or None
        Each label as the file spells it, None where missing.
    weights, groups : ndarray or None
        ARFF's instance weights; SVMlight's `qid`, the `groups` asked for, or a window's recording.
    origins : DataFrame or None
        Each case's `sample` name; or a window's `start` (its time, or else its row), `group`,
        `recording`, and first `reading` in that recording, from 0.
    task : str or None
        "classification", "regression" or "multi-label", where the file declares it.
    notes : tuple of str
        What was inferred or skipped, in words for the user.
    rows : ndarray or None
        After `take`, each case's position among those that were read.
    layout : Layout
        How the file was read, for `read(path, like=layout)`.

    Examples
    --------
    >>> from widemargin import read
    >>> data = read("sample:iris").take([0, 50])
    >>> len(data), data.y, data.feature_names[0]
    (2, array(['setosa', 'versicolor'], dtype=object), 'sepal length (cm)')
    """

    X: Any
    y: np.ndarray | None
    layout: Layout
    labels: np.ndarray | None = None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    task: Task | None = None
    notes: tuple[str, ...] = ()
    origins: Any = None
    rows: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.X) if isinstance(self.X, list) else self.X.shape[0]

    def __repr__(self) -> str:
        words = counted(len(self), "case")
        if self.is_series:
            words += " of series"
        else:
            words += f", {counted(self.X.shape[1], 'feature')}"
        if self.feature_names:
            words += f" ({listed(self.feature_names)})"
        if self.y is not None and any(self.target_names):
            words += f", labelled by {listed(self.target_names)}"
        lines = [f"<Dataset: {words}>", *(f"note: {note}" for note in self.notes)]
        return "\n".join(map(printable, lines))

    def take(self, rows: Any) -> Self:
        """The cases at these positions."""
        rows = np.arange(len(self))[rows]
        if isinstance(self.X, list):
            X = [self.X[row] for row in rows]
        else:
            X = getattr(self.X, "iloc", self.X)[rows]
        arrays = {name: getattr(self, name) for name in ("y", "labels", "weights", "groups")}
        arrays["rows"] = np.arange(len(self)) if self.rows is None else self.rows
        taken = {name: array[rows] for name, array in arrays.items() if array is not None}
        origins = None if self.origins is None else self.origins.iloc[rows]
        return replace(self, X=X, origins=origins, **taken)

    @property
    def has_several_targets(self) -> bool:
        """Whether y has a column for each."""
        return self.y is not None and self.y.ndim == 2

    def each_target(self) -> list[Self]:
        """For each column of y, the cases with that as their only target."""
        if self.y is None or self.y.ndim == 1:
            return [self]
        import pandas as pd  # which is slow, and LIBSVM's programs do without

        each, count = [], self.y.shape[1]
        columns = self.layout.targets if len(self.layout.targets) == count else [None] * count
        for k, column in enumerate(columns):
            y = pd.Series(self.y[:, k], dtype=self.y.dtype).infer_objects().to_numpy()
            labels = None if self.labels is None else self.labels[:, k]
            layout = replace(self.layout, target=column, targets=())
            each.append(replace(self, y=y, labels=labels, layout=layout))
        return each

    def with_targets(self, each: Sequence[Self]) -> Self:
        """The reverse of `each_target`."""
        if len(each) == 1:
            return each[0]
        columns = [np.asarray(own.y) for own in each]
        if not ({y.dtype.kind for y in columns} <= set("iuf")):
            columns = [y.astype(object) for y in columns]
        labels = [own.labels for own in each if own.labels is not None]
        targets = tuple(own.layout.target or Column("") for own in each)
        return replace(
            self,
            y=np.column_stack(columns),
            labels=np.column_stack(labels) if len(labels) == len(each) else None,
            layout=replace(self.layout, targets=targets),
        )

    @property
    def format(self) -> str:
        """Such as "csv" or "libsvm"."""
        return self.layout.format

    @property
    def is_series(self) -> bool:
        """Whether each case is a time series or a spectrum."""
        return self.layout.is_series

    @property
    def feature_names(self) -> list[str] | None:
        """The names of X's columns, if it is a table."""
        return [column.name for column in self.layout.columns if column.name] or None

    @property
    def target_name(self) -> str | None:
        """The name of the labels' column, if there is one."""
        return self.layout.target.name if self.layout.target else None

    @property
    def target_names(self) -> list[str]:
        """The names of the labels' columns, however many."""
        return [column.name for column in self.layout.labels]
