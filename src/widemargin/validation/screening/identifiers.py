"""Row numbers and identifiers: columns that tell the rows apart and say nothing else."""

import re

import numpy as np

from widemargin.engine.samples import Samples
from widemargin.preparation.categories import Categories
from widemargin.preparation.dropped import Identifiers
from widemargin.preparation.encoder import TrainingColumn
from widemargin.preparation.ngrams import NGrams
from widemargin.preparation.table import encoder_for
from widemargin.validation.screening.columns import SampledColumns, filled

_DISTINCT = 0.9  # of the filled cells; the rest may be copied rows
_FEWEST_UNNAMED = 8  # values, where the header is no help

_IDENTIFIER = re.compile(
    r"(.* )?(id|uuid|guid|identifier|accession|barcode|mrn|key|no|nr|#)( \d+)?|id .*"
    r"|(row|line|record|serial|case|sample|patient|subject|customer|user|order|account|invoice"
    r"|ticket|accession|obs) ?(id|no|nr|num|number|code|index)"
    r"|[psu]id|index|idx|row|serial|unnamed \d+|level 0|"
)
_QUANTITY = re.compile(
    r"\b(time\w*|date|year|month|week|day|hour|minute|second|age|cycle|epoch|temp|temperature"
    r"|pressure|dose|concentration|speed|rpm|load|force|power|voltage|current|frequency|angle"
    r"|wavelength|distance|depth|height|length|width|size|area|volume|mass|weight|level|setting"
    r"|percent|price|cost|amount|income|salary|revenue|sales|population|total|score|rank|byte"
    r"|mm|cm|km|nm|mg|kg|ml|ms|sec|hz|kpa|deg|usd|eur)s?\b"
)
_CODE = re.compile(r"([^\W\d]+[ #]+)?(?=\S*\d)[\w./:#|-]+")  # GSM1234, 3f2a-77, Sample 12
_AMOUNT_OR_DATE = re.compile(
    r"-?(\d+\.\d+|\d+(?=\D))[^\W\d]{0,4}|\d{1,4}[-./]\w{1,3}[-./]\d{1,4}(T.*)?|\d\d?(:\d\d)+"
)


def identifiers(columns: SampledColumns, samples: Samples) -> list[str]:
    numbers = [k for k in _distinct_whole_numbers(columns) if _numbers_rows(columns, k, samples)]
    strings = [place for place in columns.strings if _names_rows(columns, place)]
    return [columns.names[place] for place in sorted(numbers + strings)]


def _distinct_whole_numbers(columns: SampledColumns) -> list[int]:
    """The suspects. Among very many, those at the table's ends, or with an identifier's header."""
    values = np.sort(columns.values[:64], axis=0)
    whole = ~np.any((values > np.floor(values)) | (values < 0), axis=0)
    distinct = np.sum(np.diff(values, axis=0) > 0, axis=0) + 1
    varied = distinct >= np.maximum(3, 0.8 * np.sum(~np.isnan(values), axis=0))
    places = np.flatnonzero(columns.is_number & whole & varied).tolist()
    if len(places) <= 100:
        return places
    named = [k for k in places[50:-50] if columns.names[k].lower().endswith(("id", "no"))]
    return places[:50] + named + places[-50:]


def is_quantity(header: str) -> bool:
    return bool(_QUANTITY.search(header))


def are_times(values: np.ndarray) -> bool:
    """Whether whole numbers can be years, dates as 20240131, or Unix times since 2001."""
    low, high = values.min(), values.max()
    if low >= 1900_00_00 and high < 2100_00_00:
        return bool(np.all((values % 100 <= 31) & (values // 100 % 100 <= 12)))
    spans = [(1800, 2100), (1900e8, 2100e8), (1900e10, 2100e10)]
    spans += [(1e9 * unit, 2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
    return any(start <= low and high <= end for start, end in spans)


def _numbers_rows(columns: SampledColumns, place: int, samples: Samples) -> bool:
    header = columns.header(place)
    named = bool(_IDENTIFIER.fullmatch(header))
    if not named and (is_quantity(header) or len(columns.names) == 1):
        return False
    column = columns.whole(place)
    values = filled(column)
    distinct = np.unique(values)
    if len(distinct) < _DISTINCT * len(values) or np.any(distinct != np.floor(distinct)):
        return False
    if named:
        return True
    if not _were_dealt_out(distinct, len(values)) or are_times(distinct):
        return False
    # So it is a numbering or a swept setting, and a setting starts anywhere.
    first, skipped = distinct[0], np.ptp(distinct) / (len(distinct) - 1) - 1
    starts_a_count = first <= 1 + 5 * skipped or first % 100 == 1 or first >= 10_000
    return bool(starts_a_count or _sorts_the_target(column, samples))


def _were_dealt_out(distinct: np.ndarray, count: int) -> bool:
    """Whether so many measurements, in so narrow a range, would have had far more ties."""
    span = np.ptp(distinct) + 1
    if span == len(distinct) == count:
        return count >= _FEWEST_UNNAMED
    if np.gcd.reduce(np.diff(distinct).clip(max=2**53).astype(np.int64)) > 1:
        return False  # the steps of a sweep
    fewest_expected = count**2 / (2 * span)  # an even spread has the fewest
    return bool(fewest_expected >= 12 and count - len(distinct) <= fewest_expected / 10)


def _sorts_the_target(column: np.ndarray, samples: Samples) -> bool:
    """Whether the rows were numbered after they were sorted by their target."""
    if samples.y is None:
        return False
    steps = np.diff(samples.y[np.argsort(column)[: len(filled(column))]].astype(float))
    if samples.classes is not None:
        runs = np.diff([-1, *np.flatnonzero(steps), len(steps)])
        return bool(len(runs) > 1 and runs.min() >= 3)  # near a real threshold, classes mingle
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def _names_rows(columns: SampledColumns, place: int) -> bool:
    strings = columns.strings[place]
    if strings.distinct < max(3, _DISTINCT * strings.cells):
        return False
    if _IDENTIFIER.fullmatch(columns.header(place)):
        like_codes = strings.share(lambda text: text.count(" ") <= 1) >= 0.9
    else:  # a random code may lack a digit
        codes, words = strings.share(_is_code), strings.share(str.isalpha)
        like_codes = strings.distinct >= _FEWEST_UNNAMED and codes >= 0.5 and codes + words >= 0.9
    if not like_codes:
        return False
    # In a sample, the values of a category with very many levels are distinct too.
    column = TrainingColumn(columns.table, columns.names[place], "string", is_nominal=False)
    if len(column.distinct) < 0.8 * column.filled:
        return False
    return encoder_for(column) in (Categories, Identifiers, NGrams)  # any other can read them


def _is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text)) and not _AMOUNT_OR_DATE.fullmatch(text)
