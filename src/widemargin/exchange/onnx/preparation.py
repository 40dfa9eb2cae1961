"""A Model's preparation: from the graph's inputs to the rows that its estimator takes."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from widemargin.exchange.onnx.categories import indicators
from widemargin.exchange.onnx.graph import Value, inexpressible
from widemargin.exchange.onnx.spectra import corrected
from widemargin.io import Column
from widemargin.io.measures import numbers_among
from widemargin.model import Model
from widemargin.preparation.categories import Categories
from widemargin.preparation.dates import DAYS_IN, DECIMALS, Dates
from widemargin.preparation.gaps import Gaps
from widemargin.preparation.kept import Kept
from widemargin.preparation.numbers import Numbers, Points
from widemargin.preparation.series_rows import Channel, SeriesRows
from widemargin.preparation.sparse_rows import SparseRows, SparseScaling
from widemargin.preparation.table import Table
from widemargin.text import listed, option


class InputColumns(NamedTuple):
    """The names of a table's columns in the input of numbers, and in that of strings."""

    numbers: list[str]
    categories: list[str]


def check_steps(steps: Sequence[Any]) -> None:
    """Refuse, by name, all that `prepared` does not do."""
    for step in steps:
        if isinstance(step, Channel | SeriesRows):
            raise inexpressible("the flattening of series, or the choice of a channel")
        if not isinstance(step, Table | SparseRows | SparseScaling | Kept):
            raise inexpressible(f"the preparation's step {type(step).__name__}")
        if isinstance(step, Table):
            _check_table(step, is_first=step is steps[0])


def _check_table(table: Table, is_first: bool) -> None:
    # A subclass may make other features, so only these very classes will do.
    known = Numbers, Gaps, Dates, Points, Categories
    others = [encoder for encoder in table.encoders if type(encoder) not in known]
    if others:
        names = [f"{encoder.holds} ({listed(encoder.columns)})" for encoder in others]
        raise inexpressible(listed(names), f"train with {option('ignore')}")
    numeric = table.columns if not is_first else table.spectra.columns if table.spectra else []
    if both := sorted({*columns_of(table).categories} & {*numeric}):
        raise inexpressible(f"categories among a spectrum or sparse features: {listed(both)}")


def columns_of(table: Table) -> InputColumns:
    """Those that the model uses, in the table's order."""
    nominal = {encoder.column for encoder in table.encoders if isinstance(encoder, Categories)}
    used = table.used_columns
    return InputColumns([n for n in used if n not in nominal], [n for n in used if n in nominal])


def dates_of(table: Table) -> list[str]:
    """Those of the numbers that are days since 1970."""
    return [encoder.columns[0] for encoder in table.encoders if isinstance(encoder, Dates)]


def without_codes(x: Any, model: Model) -> Any:
    """The input of numbers, with NaN for the codes that training took as missing."""
    watch = model.watch
    if not (x and watch and watch.table):
        return x
    columns = [watch.columns.get(name, Column(name)) for name in columns_of(watch.table).numbers]
    codes = [numbers_among(column.missing) for column in columns]
    for turn in zip_longest(*codes, fillvalue=np.nan):
        x = x.op("Equal", np.array(turn)).where(np.nan, x)
    return x


def prepared(steps: Sequence[Any], x: Any, strings: Any) -> Value:
    """`x` and `strings` are the inputs. A table may have no use for one, which is then None."""
    if steps and x:
        x = x.unless(x.op("IsInf"), "X holds infinity")
    width = 0
    for step in steps:
        match step:
            case SparseRows():
                x, width = x.op("IsNaN").where(0.0, x), step.width
            case SparseScaling():
                x = _sparse_scaled(x, step, width)
            case Kept():
                x = x.take(step.features)
            case Table():
                columns = columns_of(step) if step is steps[0] else InputColumns(step.columns, [])
                x = _encoded(step, columns, x, strings)
    return x


def _sparse_scaled(x: Value, scaling: SparseScaling, width: int) -> Value:
    factors = np.zeros(width)
    factors[scaling.features] = scaling.factors
    if not scaling.tf_idf:
        return x * factors
    absent = x.op("Equal", 0.0)
    x = x.unless((x < 1.0).op("Xor", absent), "TF-IDF takes counts, but X holds a value below 1")
    x = absent.where(0.0, x.op("Max", 1.0).op("Log") + 1.0) * factors
    length = (x * x).sum().op("Sqrt")
    return x / (length > 0.0).where(length, 1.0)


def _encoded(table: Table, columns: InputColumns, x: Any, strings: Any) -> Value:
    graph, places = (x or strings).graph, {name: at for at, name in enumerate(columns.numbers)}
    graph.holds(len(table.feature_names))
    if spectra := table.spectra:  # the corrected columns go after the others, and take their names
        x = graph.beside([x, corrected(x.take([places[n] for n in spectra.columns]), spectra)])
        places |= {name: at for at, name in enumerate(spectra.columns, len(places))}
    blocks = []
    for encoder in table.encoders:
        if isinstance(encoder, Categories):
            column = strings.take([columns.categories.index(encoder.column)])
            blocks.append(indicators(column, encoder.categories))
            continue
        block = x.take([places[name] for name in encoder.columns])
        match encoder:
            case Numbers():
                blocks.append(_scaled(block, encoder))
            case Gaps():
                blocks += [_scaled(block, encoder.number), block.op("IsNaN").cast()]
            case Dates():
                blocks.append(_scaled(block, encoder.days))
                blocks += [_waves(block, cycle) for cycle in encoder.cycles]
            case _:
                blocks.append(block)
    return graph.beside(blocks)


def _scaled(x: Value, numbers: Numbers) -> Value:
    return (x.op("IsNaN").where(numbers.fill, x) - numbers.centre) / numbers.spread


def _waves(days: Value, cycle: str) -> Value:
    """The sine and the cosine. Not every runtime has Cos in float64."""
    turns = (days / DAYS_IN[cycle]).op("Mod", 1.0, fmod=1)
    waves = ((turns + np.array([0, 0.25])) * (2 * np.pi)).op("Sin")
    return days.op("IsNaN").where(0.0, (waves * 10.0**DECIMALS).op("Round") / 10.0**DECIMALS)
