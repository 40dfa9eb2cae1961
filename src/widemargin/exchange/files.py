"""Saving a model, and loading whichever kind of model a file holds."""

import io
from contextlib import nullcontext
from typing import IO, Any

from widemargin.exchange import container, values
from widemargin.exchange.libsvm import model_file, reader
from widemargin.exchange.overwriting import check_model_path
from widemargin.exchange.schema import JOINT_ESTIMATORS
from widemargin.io.atomic import StrPath, replacing
from widemargin.io.dataset import ModelFileError
from widemargin.model import Model, unwrapped


def save(model: Any, path: StrPath | IO[bytes], *, keep_vectors: bool = False) -> None:
    """Write a model to a file that later releases read, and that holds no code.

    Parameters
    ----------
    model : estimator or Model
        A fitted estimator of ours, or a `Model`. A callable kernel is code, and is refused.
        A `Classifier` or a `Regressor` is saved as its `model_`.
    path : path or binary file
        An earlier model at that path is replaced only once the new one is whole, and any other file
        is refused. An open file stays open.
    keep_vectors : bool, default=False
        A linear model is saved as its weights, wherever those are smaller than its support
        vectors. True keeps the vectors, which `certify` and a warm start need.

    Examples
    --------
    >>> import io
    >>> from widemargin import SVC, save
    >>> save(SVC().fit([[0], [1]], ["no", "yes"]), file := io.BytesIO())
    >>> file.getvalue().startswith(b"widemargin model")
    True
    """
    contents = values.encode(unwrapped(model), keep_vectors)
    with _output(path) as file:
        container.write(file, contents)
        file.flush()


def load(path: StrPath | IO[bytes]) -> Any:
    """Read what `save` or `widemargin train` wrote, or a model of LIBSVM's. No code is run.

    Parameters
    ----------
    path : path or binary file
        An open file is read from its position to its end.

    Returns
    -------
    estimator or Model
        An estimator comes back as that estimator. The command's models and LIBSVM's come back as
        a `Model`, which joins the estimator to the preparation of its input.

    Raises
    ------
    ModelFileError
        If the file is damaged, is from a later release, or is no model.

    Examples
    --------
    >>> import io
    >>> from widemargin import SVC, load, save
    >>> save(SVC().fit([[0], [1]], ["no", "yes"]), file := io.BytesIO())
    >>> load(io.BytesIO(file.getvalue())).predict([[0.9]]).tolist()
    ['yes']
    """
    return _read(path)


def load_model(path: StrPath) -> Model:
    """Any saved model as a `Model`, with the layout of the files that it takes."""
    model = as_model(_read(path))
    if model.layout is None:
        raise ValueError(f"{path}: this Model was saved without the layout of its files")
    return model


def as_model(fitted: Any) -> Model:
    """A `Model` as it is; or an estimator, with the layout of files that hold its rows."""
    fitted = unwrapped(fitted)
    require_a_whole(fitted)
    return fitted if isinstance(fitted, Model) else Model.of_rows(fitted)


def require_a_whole(fitted: Any) -> None:
    """Only its Model knows what the columns of an estimator of several targets stand for."""
    if isinstance(fitted, JOINT_ESTIMATORS):
        raise ValueError("this estimator has several targets: give the Model that holds it")


def _is_open(path: Any) -> bool:
    if isinstance(path, io.TextIOBase):
        raise ValueError("a model file is binary: open it with mode 'rb' or 'wb'")
    return hasattr(path, "read") or hasattr(path, "write")


def _output(path: Any) -> Any:
    if _is_open(path):
        return nullcontext(path)
    check_model_path(path)
    return replacing(path)


def _input(path: Any) -> Any:
    """The readers peek and seek, which not every open file can."""
    return io.BufferedReader(io.BytesIO(path.read())) if _is_open(path) else open(path, "rb")


def _read(path: Any) -> Any:
    name = "" if _is_open(path) else f"{path}: "
    with _input(path) as file:
        start = file.peek()
        try:
            if start.startswith(container.SIGNATURE):
                return values.decode(container.read(file))
            if model_file.recognises(start):
                return reader.model_of(model_file.read(file))
            raise ModelFileError(_what_it_is_instead(start))
        except ValueError as error:
            raise ModelFileError(f"{name}{error}") from error


def _what_it_is_instead(start: bytes) -> str:
    if container.SIGNATURE.startswith(start):
        return "the model file is empty or truncated"
    if start.startswith(b"\x1f\x8b"):
        return "this is a gzip file; if it holds a model, unpack it first"
    if start.startswith(b"solver_type"):
        return "this is a model of LIBLINEAR's, not of LIBSVM's"
    return "this is not a model file of widemargin's or LIBSVM's, or its first line is damaged"
