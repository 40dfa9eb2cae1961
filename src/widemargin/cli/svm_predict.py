"""`widemargin svm-predict`: LIBSVM's program of that name, with its flags and files."""

import typer

from widemargin.cli import terminal
from widemargin.cli.libsvm_flags import SWITCH, parse_flags


def svm_predict(context: typer.Context) -> None:
    """Predict as LIBSVM's svm-predict does, with its flags and files.

    \b
    widemargin svm-predict [options] test_file model_file output_file
    -b 0|1  write probabilities too (0)
    -q      print nothing
    """
    usage = "svm-predict [options] test_file model_file output_file"
    options, files, quiet = parse_flags(context.args, {"-b": ("probability", SWITCH)}, usage, (3,))
    test_file, model_file, output_file = files

    from widemargin.exchange.libsvm.prediction import predict_file
    from widemargin.io.atomic import check_outputs

    check_outputs([output_file], inputs=[test_file, model_file])
    lines = predict_file(test_file, model_file, output_file, **options)
    if lines and not quiet:
        terminal.result("\n".join(lines))
