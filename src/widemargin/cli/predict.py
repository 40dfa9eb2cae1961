"""`widemargin predict`."""

import sys
from typing import Annotated

import widemargin
from widemargin.cli import options
from widemargin.cli.options import File, Number, Text, flag


def predict(
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[File, flag("-o --output FILE", "Write to this file, not to stdout.")] = None,
    probability: Annotated[
        bool, flag("--probability", "Add each class's probability: CSV with a header.")
    ] = False,
    interval: Annotated[
        Number,
        flag("--interval LEVEL", "Add an interval, or a set of classes, at a level like 0.9."),
    ] = None,
    keep: Annotated[
        list[str] | None, flag("--keep COLUMN", "Carry a column to the output. May be repeated.")
    ] = None,
    target: Annotated[
        Text, flag("--target NAME|POSITION", "The labels' column, if not as in training.")
    ] = None,
    format: options.Format = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    transpose: options.Transpose = False,
    labels: options.Labels = None,
    window: options.Window = None,
    step: options.Step = None,
    time: options.Time = None,
    device: options.Device = None,
) -> None:
    """Print one prediction a line. Where DATA has labels, the scores go to stderr."""
    keywords = options.keywords(locals(), "model", "data", "output")
    if scores := widemargin.predict(model, data, output=output or sys.stdout, **keywords).scores:
        facts = {name[0].upper() + name[1:]: value for name, value in scores.facts.items()}
        print(scores.to_text(facts), file=sys.stderr)
