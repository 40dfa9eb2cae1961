"""The one choice of how rows are divided: as the options say, or else as the evidence does."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from widemargin.commands.groups import numbered
from widemargin.engine.folds import codes_of
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.preparation.columns import feature_named, named_table
from widemargin.preparation.kept import taken
from widemargin.preparation.molecules import Molecules
from widemargin.preparation.sequences import Sequences
from widemargin.preparation.sources import Sources
from widemargin.preparation.times import times_in
from widemargin.splitters import Forward, Splitter
from widemargin.targets import Target
from widemargin.text import option
from widemargin.validation.doubts import Verdict, settle

NO_VERDICT = Verdict()


@dataclass(frozen=True, eq=False)
class Evidence:
    """Rows as the doubts look at them: as they were read, and on a common scale."""

    table: pd.DataFrame
    groups: np.ndarray | None
    samples: Samples
    sources: Sources | None
    preparation: Preparation

    @classmethod
    def of(cls, data: Dataset, target: Target, preparation: Preparation) -> Self:
        """From the `preparation` of a model of these rows. Every method gets the same evidence."""
        neutral = {"scaling": "auto", "series": data.is_series, "gaps": False, "encoder": None}
        differ = {name for name, value in neutral.items() if getattr(preparation, name) != value}
        if preparation.table and all(each.is_structured for each in preparation.table.encoders):
            differ -= {"scaling", "gaps"}  # which are for numbers, and these are slow to learn
        if differ:
            preparation = clone(preparation).set_params(**neutral).fit(data.X)
        X = preparation.transform(data.X)
        sources = None if data.is_series else Sources.of(preparation, X)
        samples = target.samples(replace(data, X=_in_use(X, sources)))
        return cls(table_of(data), data.groups, samples, sources, preparation)

    def prepared(self, data: Dataset) -> Any:
        """Other rows, on the same scale."""
        return _in_use(self.preparation.transform(data.X), self.sources)


def _in_use(X: Any, sources: Sources | None) -> Any:
    """Sparse rows may be far wider than the features that occur in them."""
    return taken(X, sources.features) if sources and sparse.issparse(X) else X


class Division(NamedTuple):
    """Rows with the groups that the splitter keeps whole, and any evidence that chose it."""

    data: Dataset
    splitter: Splitter
    verdict: Verdict = NO_VERDICT


def table_of(data: Dataset, like: Dataset | None = None) -> pd.DataFrame:
    """The columns under their names. The points of a series are no columns."""
    return pd.DataFrame() if data.is_series else named_table(data, like)


def how_to_overrule() -> str:
    return f"{option('independent', True)} overrules this"


def is_told(data: Dataset, options: Options) -> bool:
    """Whether the options, or a log's recordings, leave nothing to find out."""
    if options.independent and options.test is None:  # with test rows, it has them all scored
        for name in "groups", "time", "window":
            if getattr(options, name) is not None:
                raise ValueError(f"{option('independent')} contradicts {option(name)}")
    return options.independent or options.time is not None or data.groups is not None


def as_told(data: Dataset, splitter: Splitter, options: Options) -> Division:
    if options.time is None or data.layout.windows:
        return Division(data, splitter)
    column = feature_named(data, options.time)
    times = times_in(table_of(data), column)
    if np.isnan(times).any():
        row = np.flatnonzero(np.isnan(times))[0] + 1
        raise ValueError(f"{option('time')}: {column!r} is empty in row {row}")
    forward = Forward(splitter.seed, splitter.search_folds, splitter.column, time=column)
    return Division(_in_time_order(data, times), forward)


def by_evidence(
    data: Dataset, splitter: Splitter, evidence: Evidence, trusted: list[str]
) -> Division:
    # A molecule or a sequence may be a unit, but stays a feature: a new one has features too.
    table = evidence.preparation.table
    encoders = table.encoders if table else []
    own = [each.column for each in encoders if isinstance(each, Molecules | Sequences)]
    samples, sources = evidence.samples, evidence.sources
    verdict = settle(evidence.table, samples, sources, [*trusted, *own], splitter.seed, own)
    if verdict.times is not None:
        forward = Forward(splitter.seed, splitter.search_folds, None, verdict.what, verdict.column)
        return Division(_in_time_order(data, verdict.times), forward, verdict)
    if verdict.groups is None:
        return Division(data, splitter)
    # The groups are numbered, since a column of units may hold people's names.
    grouped = replace(data, groups=numbered(verdict.groups))
    if verdict.matters:
        splitter = replace(splitter, column=verdict.column, found=verdict.what)
    return Division(grouped, splitter, verdict)


def _in_time_order(data: Dataset, times: np.ndarray) -> Dataset:
    """Rows of one time are a group. Groups that the user gave stay."""
    groups = pd.factorize(times)[0] if data.groups is None else data.groups
    return replace(data, groups=groups).take(np.lexsort((codes_of(groups), times)))
