"""The transformer that picks, for any data, the steps to an SVM's input."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from widemargin.engine.pickling import Versioned
from widemargin.options import checks
from widemargin.preparation.kept import Kept
from widemargin.preparation.ngrams import NGrams
from widemargin.preparation.numbers import Points
from widemargin.preparation.pretrained import Pretrained
from widemargin.preparation.series_rows import Channel, Flattening, SeriesRows, is_nested
from widemargin.preparation.sparse_rows import (
    SparseRows,
    SparseScaling,
    holds_counts,
    is_mostly_filled,
)
from widemargin.preparation.spectra import Spectra, bands_among, within
from widemargin.preparation.table import Table, as_table, has_names, kind_of, numbered
from widemargin.preparation.tally import Tally
from widemargin.text import listed, option

Step = Channel | Kept | SeriesRows | SparseRows | SparseScaling | Table

SCALINGS = {
    "standard": "standardised (columns of only 0 and 1 are left as they are)",
    "maxabs": "divided by each feature's largest magnitude",
    "tfidf": "taken as word counts and weighted by TF-IDF",
    "none": "left unscaled",
}


class Preparation(Versioned, TransformerMixin, BaseEstimator):
    """Learns from training rows how to turn any rows like them into an SVM's input.

    Parameters
    ----------
    scaling : "auto", "standard", "maxabs", "tfidf", "none" or "own"
        For numbers. "auto" is "standard", but for sparse data "maxabs", or "tfidf" on word counts.
        "own" is for a model that scales for itself: as "none", but a constant is not needed later.
    series : bool
        Give series, unscaled and with their gaps, rather than a matrix. A row is then a series.
    channel : int or None
        Keep only this channel of each series, counted from 1.
    columns : sequence of str or None
        The names of the columns, where X does not carry them.
    nominal : sequence of str
        Columns that are categories, whatever they look like.
    ignore : sequence of str
        Columns to leave out.
    trusted : sequence of str
        Columns to use in full, though they look like identifiers or hold addresses.
    gaps : bool
        Give each numeric column that has gaps an indicator of them.
    preprocess : str, sequence of str or None
        Corrections to each spectrum, in order: "snv", "msc" or "savgol:WIDTH:ORDER:DERIVATIVE".
    range : str, pair of numbers or None
        Keep only the wavelengths from one to the other, as in "500:3100", before any correction.
    encoder : Pretrained or None
        A sentence encoder to add to free text.

    Attributes
    ----------
    steps_ : list
        What `transform` applies, in order.
    scaling_ : str
        What "auto" came to.
    notes_ : list of str
        What was inferred or dropped, in words for the user.

    Examples
    --------
    >>> Preparation().fit_transform(pd.DataFrame({"size": [1, 3], "colour": ["red", "blue"]}))
    array([[-1.,  0.,  1.],
           [ 1.,  1.,  0.]])
    """

    # An older pickle lacks these.
    trusted: Sequence[str] = ()
    gaps: bool = False
    preprocess: str | Sequence[str] | None = None
    range: str | Sequence[float] | None = None
    encoder: Pretrained | None = None

    def __init__(
        self,
        scaling: str = "auto",
        *,
        series: bool = False,
        channel: int | None = None,
        columns: Sequence[str] | None = None,
        nominal: Sequence[str] = (),
        ignore: Sequence[str] = (),
        trusted: Sequence[str] = (),
        gaps: bool = False,
        preprocess: str | Sequence[str] | None = None,
        range: str | Sequence[float] | None = None,
        encoder: Pretrained | None = None,
    ) -> None:
        self.scaling = scaling
        self.series = series
        self.channel = channel
        self.columns = columns
        self.nominal = nominal
        self.ignore = ignore
        self.trusted = trusted
        self.gaps = gaps
        self.preprocess = preprocess
        self.range = range
        self.encoder = encoder

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's kind and scale. `y` is not used."""
        if self.scaling not in ("auto", "own", *SCALINGS):
            raise ValueError(f"scaling must be auto, {', '.join(SCALINGS)}, not {self.scaling!r}")
        self.steps_: list[Step] = []
        self.notes_: list[str] = []
        self.scaling_ = "none"
        if self.channel is not None:
            X = self._add(Channel(self.channel), X)
        is_spectral = self.preprocess or self.range
        if is_spectral and (is_nested(X) or sparse.issparse(X)):
            name = option("preprocess" if self.preprocess else "range")
            raise ValueError(f"{name} takes a dense table, or series of one channel and length")
        if sparse.issparse(X):
            self._learn_sparse(X)
        elif not self.series:
            self._learn_table(self._flattened(X) if is_nested(X) else X)
        elif self.columns or self.ignore or has_names(X) or is_spectral:
            table = self._named(X)
            bands, outside, spectra = self._spectrum(table)
            taken = {*bands, *outside, *self.ignore}
            if others := [name for name in table if name not in taken]:
                self.notes_.append(f"left out, as no points of the series: {listed(others)}")
            self._add(Table(list(table), [Points(bands)], False, spectra), table)
        else:
            self.steps_.append(SeriesRows.learn(X))
        if self.encoder:
            self._add_the_encoder(self.encoder)
        if self.scaling_ != "none":
            self.notes_.append(f"numbers are {SCALINGS[self.scaling_]}")
        return self

    def transform(self, X: Any, tally: Tally | None = None) -> Any:
        """Prepare X, counting in `tally` the values that are filled in or passed over."""
        for step in self.steps_:
            X = step.apply(X, tally or Tally())
        return X

    @property
    def table(self) -> Table | None:
        """The step that encodes columns, if there is one."""
        return next((step for step in self.steps_ if isinstance(step, Table)), None)

    def _add(self, step: Step, X: Any) -> Any:
        self.steps_.append(step)
        return step.apply(X, Tally())

    def _add_the_encoder(self, pretrained: Pretrained) -> None:
        table = self.table
        if not (table and any(isinstance(each, NGrams) for each in table.encoders)):
            self.notes_.append(f"{option('encoder')} has no effect, as no column is free text")
            return
        encoders = [
            replace(each, pretrained=pretrained) if isinstance(each, NGrams) else each
            for each in table.encoders
        ]
        self.steps_[-1] = replace(table, encoders=encoders)
        self.notes_.append(f"free text is also encoded by {pretrained}")

    def _flattened(self, X: Any) -> Any:
        flattening = Flattening.learn(X)
        stretched = " (stretched to that length)" if isinstance(X, list) else ""
        self.notes_.append(
            f"each series is one flat row of {flattening.channels} × {flattening.length} values"
            + stretched
        )
        return self._add(flattening, X)

    def _learn_sparse(self, X: Any) -> None:
        if self.ignore:
            raise ValueError("sparse data has no named columns to leave out")
        X = SparseRows(X.shape[1]).apply(X, Tally())
        dense = self.series or (self.scaling in ("auto", "standard") and is_mostly_filled(X))
        self.steps_.append(SparseRows(X.shape[1], dense))
        if self.series or self.scaling in ("none", "own"):
            return
        if dense:
            self._learn_table(X.toarray())
            return
        by_default = "tfidf" if holds_counts(X) else "maxabs"
        self.scaling_ = by_default if self.scaling == "auto" else self.scaling
        self.steps_.append(SparseScaling.learn(X, self.scaling_))

    def _learn_table(self, X: Any) -> None:
        if self.scaling == "tfidf":
            raise ValueError("tfidf scaling is for word counts in a sparse format")
        scaling = "standard" if self.scaling == "auto" else self.scaling
        X = self._named(X)
        _, outside, spectra = self._spectrum(X) if self.preprocess or self.range else ([], [], None)
        X = spectra.apply(X, Tally()) if spectra else X
        ignored = {*self.ignore, *outside}
        table, notes = Table.learn(
            X, scaling, set(self.nominal), ignored, set(self.trusted), self.gaps
        )
        self.steps_.append(replace(table, spectra=spectra))
        self.notes_ += notes
        if any(encoder.is_scaled for encoder in table.encoders):
            self.scaling_ = "none" if scaling == "own" else scaling

    def _spectrum(self, table: pd.DataFrame) -> tuple[list[str], list[str], Spectra | None]:
        """The columns of the series within the range, those outside it, and their correction."""
        kinds = {n: kind_of(table, n, d) for n, d in table.dtypes.items() if n not in self.ignore}
        numeric = [name for name, kind in kinds.items() if kind == "number"]
        bands = bands_among(numeric) or numeric
        kept = within(bands, self.range) if self.range else bands
        if not kept:
            raise ValueError("no column holds numbers, so there is no series")
        steps = checks.corrections("preprocess", self.preprocess) if self.preprocess else []
        if steps or self.range:
            corrected = f", corrected by {' then '.join(steps)}" if steps else ""
            span = f"the {len(kept):,} columns from {kept[0]} to {kept[-1]}"
            self.notes_.append(f"the spectrum is {span}{corrected}")
        return kept, list({*bands} - {*kept}), Spectra.learn(table, kept, steps) if steps else None

    def _named(self, X: Any) -> pd.DataFrame:
        table = as_table(X)
        if not has_names(X):
            table = table.set_axis(self.columns or numbered(table.shape[1]), axis="columns")
        if absent := [name for name in self.ignore if name not in table.columns]:
            raise ValueError(f"there is no column {listed(absent)} to leave out")
        return table
