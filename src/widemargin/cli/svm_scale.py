"""`widemargin svm-scale`: LIBSVM's program of that name, with its flags and files."""

from widemargin.cli import terminal
from widemargin.cli.libsvm_flags import PAIR, Flags, parse_flags

_FLAGS: Flags = {
    "-l": ("lower", float), "-u": ("upper", float), "-y": ("y_limits", PAIR), "-s": ("save", str),
    "-r": ("restore", str),
}  # fmt: skip


def svm_scale(arguments: list[str]) -> None:
    """Scale as LIBSVM's svm-scale does, with its flags and files.

    \b
    widemargin svm-scale [options] data_file > scaled_file
    -l X            map each feature's least value to X (-1)
    -u X            and its greatest to X (1)
    -y LOWER UPPER  scale the labels too
    -s FILE         save the ranges
    -r FILE         use saved ranges, and their limits
    """
    usage = "svm-scale [options] data_file"
    options, files = parse_flags(arguments, _FLAGS, usage, files=(1,))

    from widemargin.exchange.libsvm.scaling import scale_file
    from widemargin.io.atomic import check_outputs

    check_outputs([options.get("save")], inputs=files)
    for text in scale_file(files[0], **options):
        terminal.result(text, end="")
