"""What `svm-scale` does: each feature's range is mapped to the same interval."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from widemargin.exchange.libsvm import data
from widemargin.exchange.libsvm.data import Features
from widemargin.exchange.libsvm.ranges import Interval, Ranges
from widemargin.io.atomic import StrPath, write_text

# Rows are scaled and written in blocks of about this many values.
_BLOCK_VALUES = 2**17


def scale_file(
    path: StrPath,
    lower: float = -1,
    upper: float = 1,
    y_limits: Interval | None = None,
    save: StrPath | None = None,
    restore: StrPath | None = None,
) -> Iterator[str]:
    """The scaled file, in pieces. What `restore` holds overrules the limits given.

    Whatever is refused is refused before the first piece, and before `save` is written.
    """
    for flags, limits in ("-l and -u", (lower, upper)), ("-y", y_limits or (0, 1)):
        if not 0 < limits[1] - limits[0] < np.inf:
            raise ValueError(f"{flags}: the limits must be finite, and the lower below the upper")
    if save is not None and restore is not None:
        raise ValueError("-s saves new ranges and -r restores earlier ones: give only one")
    earlier = None if restore is None else Ranges.read(restore)
    features, y, qids = data.read(path)
    if y is None and y_limits:
        raise ValueError(f"-y: {path} has no labels")
    own = Ranges((lower, upper), *_extremes(features))
    if y is not None and y_limits:
        own = own._replace(y=(y_limits, (y.min(), y.max())))
    ranges = own if earlier is None else _restored(earlier, own)
    if 0 in own.indices and (earlier is None or 0 not in earlier.indices):
        warnings.warn(
            "feature 0 has no place in a range file, so each file scales it differently; "
            "count features from 1",
            stacklevel=1,
        )
    ranges = _only(ranges, ranges.least != ranges.greatest)
    try:
        y = _mapped(y, *ranges.y) if ranges.y and y is not None else y
        scaled = _scaled(features, ranges)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    zeros = _scaled_zeros(ranges)
    if save is not None:
        write_text(save, _only(ranges, ranges.indices > 0).text())

    step = 1 + _BLOCK_VALUES // (1 + len(zeros.values) + len(scaled.values) // scaled.height)
    written = 0
    for at in range(0, scaled.height, step):
        block = _filled(scaled.part(at, at + step), zeros)
        written += len(block.values)
        yield _text(block, None if y is None else y[at : at + step], qids[at : at + step])
    if written > len(features.values):
        advice = "; -l 0 keeps data sparse that is not negative" if ranges.limits[0] else ""
        warnings.warn(f"{len(features.values):,} values became {written:,}{advice}", stacklevel=1)


def _extremes(features: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The indices that occur, and each one's least and greatest value."""
    indices, place, counts = np.unique(features.indices, return_inverse=True, return_counts=True)
    has_gaps = (counts < features.height) & (indices > 0)  # LIBSVM never implies a feature 0
    least, greatest = np.where(has_gaps, 0, np.inf), np.where(has_gaps, 0, -np.inf)
    np.minimum.at(least, place, features.values)
    np.maximum.at(greatest, place, features.values)
    return indices, least, greatest


def _restored(earlier: Ranges, own: Ranges) -> Ranges:
    """The earlier ranges, and the file's own for the labels and feature 0 if they lack those."""
    varying = own.indices[(own.least != own.greatest) & (own.indices > 0)]
    if len(unseen := np.setdiff1d(varying, earlier.indices)):
        more = f" and {len(unseen) - 1:,} more" * (len(unseen) > 1)
        warnings.warn(f"dropped feature {unseen[0]}{more}, which the ranges lack", stacklevel=1)
    zero = _only(own, (own.indices == 0) & (0 not in earlier.indices))
    indices, least, greatest = map(np.concatenate, zip(zero[1:4], earlier[1:4], strict=True))
    return Ranges(earlier.limits, indices, least, greatest, earlier.y or own.y)


def _only(ranges: Ranges, kept: np.ndarray) -> Ranges:
    indices, least, greatest = (column[kept] for column in ranges[1:4])
    return ranges._replace(indices=indices, least=least, greatest=greatest)


def _scaled(features: Features, ranges: Ranges) -> Features:
    """The values that the file states, of the features that have a range."""
    kept = np.flatnonzero(np.isin(features.indices, ranges.indices))
    place = np.searchsorted(ranges.indices, indices := features.indices[kept])
    extremes = ranges.least[place], ranges.greatest[place]
    values = _mapped(features.values[kept], ranges.limits, extremes)
    return Features(values, indices, np.searchsorted(kept, features.starts))


def _scaled_zeros(ranges: Ranges) -> Features:
    """What becomes of a row that states no value."""
    _, indices, *extremes, _ = _only(ranges, ranges.indices > 0)
    values = _mapped(np.zeros(len(indices)), ranges.limits, tuple(extremes))
    kept = np.flatnonzero(values)
    return Features(values[kept], indices[kept], np.array([0, len(kept)]))


def _mapped(values: np.ndarray, limits: Interval, extremes: Any) -> np.ndarray:
    """In LIBSVM's order of operations, so that the digits are its own."""
    (lower, upper), (least, greatest) = limits, extremes
    with np.errstate(all="ignore"):
        span = np.subtract(greatest, least)
        mapped = lower + (upper - lower) * (values - least) / span
    mapped = np.where(values == least, lower, np.where(values == greatest, upper, mapped))
    if not (np.isfinite(mapped).all() and np.isfinite(span).all()):
        raise ValueError("a value cannot be scaled: its range is empty, or float64 overflows")
    return mapped


def _filled(stated: Features, zeros: Features) -> Features:
    """Each row with `zeros` where it states no value, and without the values that are now 0."""
    rows = np.concatenate([stated.rows, np.arange(stated.height).repeat(len(zeros.values))])
    indices = np.concatenate([stated.indices, np.tile(zeros.indices, stated.height)])
    values = np.concatenate([stated.values, np.tile(zeros.values, stated.height)])
    first = np.unique(rows.astype(np.int64) << 32 | indices, return_index=True)[1]
    kept = first[values[first] != 0]
    starts = np.searchsorted(rows[kept], np.arange(stated.height + 1))
    return Features(values[kept], indices[kept], starts)


def _text(block: Features, y: np.ndarray | None, qids: np.ndarray) -> str:
    labels = [""] * block.height if y is None else [f"{label:.17g} " for label in y.tolist()]
    groups = [f"qid:{qid} " * (qid >= 0) for qid in qids.tolist()]
    rows = zip(labels, groups, np.diff(block.starts).tolist(), strict=True)
    # A line that had nothing at all would be no row.
    form = "".join((label + qid + "%d:%g " * size or "1:0 ") + "\n" for label, qid, size in rows)
    return form % tuple(np.column_stack([block.indices, block.values]).ravel().tolist())
