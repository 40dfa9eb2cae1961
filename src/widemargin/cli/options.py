"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from widemargin import __version__, _core

# From the core, as the engine's list would bring NumPy with it.
KERNELS = ", ".join(name for name in _core.KernelKind.__members__ if name != "precomputed")


def flag(usage: str, help: str, **limits: Any) -> Any:
    """An option from its usage, such as "-o --output FILE"."""
    names = [word for word in usage.split() if word.startswith("-")]
    metavar = usage.split()[-1] if usage.split() != names else None
    return typer.Option(*names, metavar=metavar, help=help, **limits)


Text = str | None
Number = float | None
File = Path | None

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or a sample such as sample:digits.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, ours or LIBSVM's.")]
Test = Annotated[Text, flag("--test DATA", "Score on this file, which affects no choice.")]
Target = Annotated[
    Text, flag("--target NAME|POSITION", "The labels' column, if not the last. The first is 1.")
]
Format = Annotated[
    Text,
    flag("--format F", "csv, tsv, xlsx, parquet, arff, libsvm, ucr or ts. Inferred by default."),
]
DateOrder = Annotated[Text, flag("--date-order ORDER", "dmy, mdy or ymd, for dates like 01/02/24.")]
Encoding = Annotated[
    Text, flag("--encoding E", "Such as cp1250. By default Unicode or Windows-1252, as it looks.")
]
Header = Annotated[Text, flag("--header yes|no", "Whether a table starts with a row of names.")]
Transpose = Annotated[bool, flag("--transpose", "Each column is a sample, as in a gene matrix.")]
Labels = Annotated[
    Text, flag("--labels SHEET", "A file of labels and groups, joined to the samples by name.")
]
Window = Annotated[int | None, flag("--window N", "Cut a log into series of N rows.", min=2)]
Step = Annotated[
    int | None, flag("--step N", "Start a window every N rows. By default, end to end.", min=1)
]
Time = Annotated[Text, flag("--time COLUMN", "A log's times. No window spans a gap in them.")]
Preprocess = Annotated[
    Text,
    flag("--preprocess STEP,...", "Correct spectra by snv, msc or savgol:WIDTH:ORDER:DERIVATIVE."),
]
Range = Annotated[Text, flag("--range FROM:TO", "Keep only these wavelengths.")]
Channel = Annotated[int | None, flag("--channel N", "Use one channel of a series, from 1.", min=1)]
Ignore = Annotated[
    list[str] | None, flag("--ignore COLUMN", "Leave a column out. May be repeated.")
]
Groups = Annotated[
    Text, flag("--groups COLUMN", "Keep rows that share this column's value (or qid) in one fold.")
]
Select = Annotated[
    int | None, flag("--select N", "Keep the N most telling columns, chosen in each fold.", min=1)
]
Positive = Annotated[Text, flag("--positive LABEL", "Which of two classes is the one to find.")]
Threshold = Annotated[
    Text, flag("--threshold RULE", "The cut-off: sensitivity=X, specificity=X or a probability.")
]
OuterFolds = Annotated[
    Text,
    flag("--folds N|loo", "Outer folds: 10, or 5 over 1,000 rows. loo is one a group or row."),
]
Score = Annotated[Text, flag("--metric NAME", "The scikit-learn scorer to tune for and report.")]
Seed = Annotated[int, flag("--seed N", "Seeds all randomness.", min=0, max=2**32 - 1)]
Jobs = Annotated[int | None, flag("--jobs N", "Threads to use. Every core by default.", min=1)]
Device = Annotated[Text, flag("--device NAME", "A GPU to work on, such as cuda.")]
Report = Annotated[File, flag("--report PAGE.html", "Write a self-contained HTML report.")]
Json = Annotated[bool, flag("--json", "Print the result as one JSON object.")]


def keywords(options: dict[str, Any], *own: str) -> dict[str, Any]:
    """The options of a command that are its function's keywords: all but its `own`."""
    return {name: value for name, value in options.items() if name not in own}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"widemargin {__version__}")
        raise typer.Exit


def program(
    version: Annotated[
        bool, flag("--version", "Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    """Exact kernel support vector machines: from a data file to a tuned, saved model."""
