"""The columns that a model must do without: some are left out, and some are refused."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from widemargin.engine.samples import Samples
from widemargin.text import listed, option
from widemargin.validation.screening.assays import bands_and_assays
from widemargin.validation.screening.columns import SampledColumns
from widemargin.validation.screening.identifiers import identifiers
from widemargin.validation.screening.people import contacts, names_of_people
from widemargin.validation.screening.target_leaks import target_leaks

__all__ = ["LeftOut", "is_personal", "screen"]


class LeftOut(NamedTuple):
    """Columns that are no features, all for one reason."""

    columns: list[str]
    reason: str  # it completes "left out, as ..."
    personal: bool  # if so, their values belong in no model, note or report


def screen(
    table: pd.DataFrame, samples: Samples, target_name: str | None, trusted: Collection[str]
) -> list[LeftOut]:
    """The columns to leave out, each once. Raises ValueError if another gives the target away.

    Parameters
    ----------
    table : DataFrame
        The features as they were read, under distinct names.
    samples : Samples
        Only its `y` and `classes` are used.
    target_name : str or None
    trusted : collection of str
        Columns that are neither left out nor refused.

    Examples
    --------
    >>> table = pd.DataFrame({"No": [1, 2, 3, 4], "mass": [2.5, 3.1, 2.2, 4.0]})
    >>> screen(table, Samples(None, None, np.ones(4)), None, trusted=[])
    [LeftOut(columns=['No'], reason='row numbers or identifiers', personal=False)]
    """
    if table.empty:
        return []
    columns = SampledColumns.of(table, samples)
    bands, assays = bands_and_assays(columns)
    findings = [
        LeftOut(contacts(columns), "e-mail addresses or phone numbers", personal=True),
        LeftOut(names_of_people(columns), "people's names", personal=True),
        LeftOut(identifiers(columns, samples), "row numbers or identifiers", personal=False),
        LeftOut(assays, "other measurements beside a spectrum", personal=False),
    ]
    left_out, settled = [], set(trusted)
    for finding in findings:
        if names := [name for name in finding.columns if name not in settled]:
            left_out.append(finding._replace(columns=names))
            settled.update(names)

    settled.update(bands)  # a clean peak is in proportion to what it measures
    features = len(columns.names) - sum(len(finding.columns) for finding in left_out)
    if leaks := target_leaks(columns, samples, target_name, settled, alone=features == 1):
        raise ValueError(_refusal(leaks))
    return left_out


def is_personal(name: str, values: np.ndarray) -> bool:
    """Whether a column of that name holds people's names, e-mail addresses or phone numbers."""
    table = pd.DataFrame({name: pd.Series(values, dtype=object)})
    columns = SampledColumns.of(table, Samples(None, None, np.ones(len(values))))
    return bool(contacts(columns) or names_of_people(columns))


def _refusal(leaks: dict[str, str]) -> str:
    name, *others = leaks
    message = (
        f"column {name!r} {leaks[name]}, so a model could read the answer from it. Leave it out "
        f"with {option('ignore', name)}, or, if it is known before the answer is, keep it with "
        f"{option('trust', name)}"
    )
    if others:
        message += f". The answer can also be read from {listed([repr(n) for n in others])}"
    return message
