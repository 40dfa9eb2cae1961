"""Models as ONNX graphs, in float64 and of standard operators only.

ONNX's own SVM operators would not do: they are float32, and lack two kernels and one-vs-rest.
"""

from typing import TYPE_CHECKING, Any

from widemargin.io.atomic import StrPath, replacing

if TYPE_CHECKING:
    import onnx

__all__ = ["to_onnx"]


def to_onnx(model: Any) -> "onnx.ModelProto":
    """The model as an ONNX graph, which predicts without Python. Needs the extra `onnx`.

    Parameters
    ----------
    model : estimator or Model
        A fitted estimator of ours, or a `Model`, whose preparation becomes part of the graph.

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
    try:
        import onnx  # noqa: F401
    except ImportError:
        raise ImportError("exporting to ONNX needs `pip install 'widemargin[onnx]'`") from None
    from widemargin.exchange.onnx.model import converted
    from widemargin.model import unwrapped

    return converted(unwrapped(model))


def export(model: Any, path: StrPath) -> tuple[list[tuple[str, ...]], list[str]]:
    """Write `to_onnx(model)`. Returns a row of words for each input and output, and notes."""
    exported = to_onnx(model)
    from widemargin.exchange.onnx.summary import notes_on, signature

    with replacing(path) as file:
        file.write(exported.SerializeToString())
    return signature(exported), notes_on(exported)
