"""Exact fits, and prediction, on a Dask cluster."""

try:
    import dask.distributed  # noqa: F401
except ImportError as error:
    raise ImportError("widemargin.distributed needs widemargin's `dask` extra") from error

from widemargin.distributed.fitting import fit
from widemargin.distributed.prediction import predict

__all__ = ["fit", "predict"]
