"""`widemargin export`: a model in LIBSVM's format."""

from contextlib import ExitStack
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
    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([file], inputs=[model])
    exported = writer.export(load(model))
    range_file = Path(f"{file}.range")
    texts = {file: exported.model, range_file: exported.ranges}
    with ExitStack() as together:
        for path, text in texts.items():
            if text is not None:
                draft = together.enter_context(replacing(path))
                draft.write(text.encode())
                draft.flush()
    terminal.note(*exported.notes)
    print(f"Wrote {terminal.printable(file)}")
    if exported.ranges:
        name = terminal.printable(range_file)
        print(f"Wrote {name}; scale data before svm-predict with: svm-scale -r {name} DATA")
    elif range_file.exists():
        terminal.note(f"this model takes unscaled data; {range_file} belongs to another")
