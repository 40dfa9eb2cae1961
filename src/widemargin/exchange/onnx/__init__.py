"""Models as ONNX graphs, of standard operators only.

ONNX's own SVM operators would not do: they lack float64, two kernels and one-vs-rest.
"""

from typing import TYPE_CHECKING, Any

from widemargin.io.atomic import StrPath, replacing
from widemargin.text import option

if TYPE_CHECKING:
    import onnx

__all__ = ["to_onnx"]


def to_onnx(model: Any, precision: str = "float64") -> "onnx.ModelProto":
    """The model as an ONNX graph, which predicts without Python. Needs the extra `onnx`.

    Parameters
    ----------
    model : estimator or Model
        A fitted estimator of ours, or a `Model`, whose preparation becomes part of the graph.
    precision : "float64" or "float32", default="float64"
        "float32" is several times faster. Each kernel sum is tried in onnxruntime, on and near its
        vectors, and stays in float64 if it errs by over 10⁻⁴ of its values' spread. The metadata
        lists the others' errors under "float32_errors". Inputs and outputs are float64 either way.

    Returns
    -------
    onnx.ModelProto
        The input "X" is float64. A table's categories go to a second input, "categories", as
        strings, with "" where missing. The metadata has each input's column names under its name,
        as JSON. Those that it lists under "dates" are given in "X", as days since 1970. The outputs
        are "value" for a regression; or else "label", any "probabilities", and "scores".

    Raises
    ------
    ValueError
        If the graph cannot hold a part of the model, such as free text or the series kernel.

    Examples
    --------
    >>> from widemargin import SVC, to_onnx
    >>> exported = to_onnx(SVC().fit([[0], [1]], ["no", "yes"]))
    >>> [output.name for output in exported.graph.output]
    ['label', 'scores']
    """
    if precision not in ("float64", "float32"):
        raise ValueError(f"{option('precision')} must be float64 or float32, not {precision!r}")
    try:
        import onnx  # noqa: F401

        if precision == "float32":
            import onnxruntime  # noqa: F401
    except ImportError:
        raise ImportError("exporting to ONNX needs `pip install 'widemargin[onnx]'`") from None
    from widemargin.exchange.onnx.model import converted
    from widemargin.model import unwrapped

    return converted(unwrapped(model), precision == "float32")


def export(model: Any, path: StrPath, precision: str) -> tuple[list[tuple[str, ...]], list[str]]:
    """Write the graph. Returns a row of words for each input and output, and notes."""
    exported = to_onnx(model, precision)
    from widemargin.exchange.onnx.summary import notes_on, signature

    with replacing(path) as file:
        file.write(exported.SerializeToString())
    return signature(exported), notes_on(exported)
