"""`widemargin export`: a model in ONNX's format or LIBSVM's."""

from pathlib import Path
from typing import Annotated

import typer

from widemargin.cli import flags, terminal


def export(
    model: flags.ModelFile,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The model to write.")],
    precision: Annotated[
        str | None,
        flags.flag(
            "--precision TYPE",
            "For ONNX: float64 (default), or float32, which is faster and is used only where its "
            "error measures small.",
        ),
    ] = None,
) -> None:
    """Write a model for ONNX, if FILE ends in .onnx, or else for LIBSVM.

    ONNX's graph includes the preparation. For LIBSVM, where the model scales its input,
    FILE.range is written too, for svm-scale -r.
    """
    from widemargin.exchange import onnx
    from widemargin.exchange.files import load
    from widemargin.exchange.libsvm import writer
    from widemargin.exchange.overwriting import check_model_path
    from widemargin.io.atomic import check_outputs
    from widemargin.text import table

    check_outputs([file], inputs=[model])
    check_model_path(file)
    if file.suffix.lower() == ".onnx":
        signature, notes = onnx.export(load(model), file, precision or "float64")
        terminal.note(*notes)
        print(f"Wrote {terminal.printable(file)}", table(signature), sep="\n")
        return
    if precision:
        raise ValueError("--precision is for ONNX, whose file ends in .onnx")
    range_file, notes = writer.export(load(model), file)
    terminal.note(*notes)
    print(f"Wrote {terminal.printable(file)}")
    if range_file:
        name = terminal.printable(range_file)
        print(f"Wrote {name}; scale data before svm-predict with: svm-scale -r {name} DATA")
