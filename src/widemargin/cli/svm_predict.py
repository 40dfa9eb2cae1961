"""`widemargin svm-predict`: LIBSVM's program of that name, with its flags and files."""

from widemargin.cli import terminal
from widemargin.cli.libsvm_flags import NOTHING, SWITCH, Flags, parse_flags

_FLAGS: Flags = {"-b": ("probability", SWITCH), "-q": ("quiet", NOTHING)}


def svm_predict(arguments: list[str]) -> None:
    """Predict as LIBSVM's svm-predict does, with its flags and files.

    \b
    widemargin svm-predict [options] test_file model_file output_file
    -b 0|1  write probabilities too (0)
    -q      print nothing
    """
    usage = "svm-predict [options] test_file model_file output_file"
    options, files = parse_flags(arguments, _FLAGS, usage, files=(3,))
    quiet = options.pop("quiet", False)
    test_file, model_file, output_file = files

    from widemargin.exchange.libsvm.prediction import predict_file
    from widemargin.io.atomic import check_outputs

    check_outputs([output_file], inputs=[test_file, model_file])
    lines = predict_file(test_file, model_file, output_file, **options)
    if lines and not quiet:
        terminal.result("\n".join(lines))
