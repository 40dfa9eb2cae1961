"""`widemargin export`: a model in LIBSVM's format."""

from pathlib import Path
from typing import Annotated

import typer

from widemargin.cli import options, terminal


def export(
    model: options.ModelFile,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The LIBSVM model to write.")],
) -> None:
    """Write a model in LIBSVM's format.

    Where the model scales its input, FILE.range is written too, for svm-scale -r.
    """
    from widemargin.exchange import load
    from widemargin.exchange.libsvm import writer
    from widemargin.io.atomic import check_outputs

    check_outputs([file], inputs=[model])
    range_file, notes = writer.export(load(model), file)
    terminal.note(*notes)
    print(f"Wrote {terminal.printable(file)}")
    if range_file:
        name = terminal.printable(range_file)
        print(f"Wrote {name}; scale data before svm-predict with: svm-scale -r {name} DATA")
