"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from widemargin import __version__

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or a sample such as sample:digits.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, ours or LIBSVM's.")]
Test = Annotated[
    str | None,
    typer.Option("--test", metavar="DATA", help="Score on this file, which affects no choice."),
]
Target = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="NAME|POSITION",
        help="The column to predict, if not the last. Positions count from 1.",
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="csv, tsv, xlsx, parquet, arff, libsvm, ucr or ts. Recognised by default.",
    ),
]
DateOrder = Annotated[
    str | None,
    typer.Option("--date-order", metavar="ORDER", help="dmy, mdy or ymd, for dates like 01/02/24."),
]
Channel = Annotated[
    int | None,
    typer.Option("--channel", metavar="N", min=1, help="Use one channel of a series, from 1."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="COLUMN", help="Leave a column out. May be repeated."),
]
Seed = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Seeds all randomness.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", metavar="N", min=1, help="Threads to use. Every core by default."),
]
Report = Annotated[
    Path | None,
    typer.Option("--report", metavar="PAGE.html", help="Write a self-contained HTML report."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"widemargin {__version__}")
        raise typer.Exit


def program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Exact kernel support vector machines: from a data file to a tuned, saved model."""
