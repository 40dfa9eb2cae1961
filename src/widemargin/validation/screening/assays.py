"""Numbers beside a spectrum: usually the other assays, which the spectrum is meant to replace."""

import re

import numpy as np

from widemargin.preparation.spectra import bands_among, positions_of
from widemargin.validation.screening.columns import SampledColumns

_FEWEST_BANDS = 16
_SPECTRAL = re.compile(
    r"(?i)(?<![a-z])(nm|[µμu]m|cm.{0,2}[1¹]|1/cm|ppm|m/?z|k?ev|wave\w+)(?![a-z])"
)


def bands_and_assays(columns: SampledColumns) -> tuple[list[str], list[str]]:
    """The columns of every spectrum, and the numeric ones beside them. Both may be empty."""
    places = {columns.names[place]: place for place in np.flatnonzero(columns.is_number).tolist()}
    others = list(places)
    found: list[str] = []
    while len(others) >= _FEWEST_BANDS:
        bands = bands_among(others) or []
        if not _is_spectrum(bands, columns.values[:50, [places[band] for band in bands]]):
            break
        found += bands
        in_spectrum = set(bands)
        others = [name for name in others if name not in in_spectrum]
    return found, others if found else []


def _is_spectrum(bands: list[str], values: np.ndarray) -> bool:
    """Whether the numbers in these names are wavelengths or the like."""
    if len(bands) < _FEWEST_BANDS:
        return False
    if _SPECTRAL.search(bands[0]):
        return True
    positions = positions_of([bands[0], bands[len(bands) // 2], bands[-1]])
    assert positions is not None
    low, high = positions.min(), positions.max()
    in_turn = high - low < 1.5 * len(bands) and not np.any(positions % 1)
    counts_columns = in_turn and 0 <= low < 100
    counts_years = in_turn and low >= 1800 and high <= 2100
    counts_from_zero = low == 0 and len(bands) < 200  # such as the minutes of a curve
    return not (counts_columns or counts_years or counts_from_zero) and _is_smooth(values)


def _is_smooth(values: np.ndarray) -> bool:
    """Whether most columns rise and fall with the next, as numbered genes do not."""
    changes = np.nan_to_num(np.diff(values, axis=0))
    sizes = np.linalg.norm(changes, axis=0)
    products = np.sum(changes[:, 1:] * changes[:, :-1], axis=0)
    return bool(np.mean(products > 0.7 * sizes[1:] * sizes[:-1]) > 0.5)
