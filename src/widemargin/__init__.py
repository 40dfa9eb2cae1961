"""Exact kernel support vector machines, many times faster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name is imported on first use, so that the command starts at once.
_HOMES = {
    "SVC": "svm",
    "NuSVC": "svm",
    "SVR": "svm",
    "NuSVR": "svm",
    "OneClassSVM": "svm",
    "certify": "svm",
    "TunedSVC": "tuning",
    "TunedSVR": "tuning",
    "SeriesSVC": "series",
    "SeriesSVR": "series",
    "AutoSVC": "auto",
    "AutoSVR": "auto",
    "read": "io",
    "save": "exchange",
    "load": "exchange",
    "to_onnx": "exchange.onnx",
    "from_sklearn": "exchange.scikit_learn.conversion",
    "to_sklearn": "exchange.scikit_learn.conversion",
    "patch_sklearn": "exchange.scikit_learn.patching",
    "unpatch_sklearn": "exchange.scikit_learn.patching",
    "train": "workflow.training",
    "predict": "workflow.prediction",
    "evaluate": "workflow.evaluation",
    "explain": "workflow.explanation",
    "compare": "workflow.comparison",
    "Model": "preparation",
}

__all__ = [
    "SVC", "SVR", "AutoSVC", "AutoSVR", "Model", "NuSVC", "NuSVR", "OneClassSVM", "SeriesSVC",
    "SeriesSVR", "TunedSVC", "TunedSVR", "certify", "compare", "evaluate", "explain",
    "from_sklearn", "load", "patch_sklearn", "plot", "predict", "read", "save", "to_onnx",
    "to_sklearn", "train", "unpatch_sklearn",
]  # fmt: skip

if TYPE_CHECKING:
    from widemargin import plot
    from widemargin.auto import AutoSVC, AutoSVR
    from widemargin.exchange import load, save
    from widemargin.exchange.onnx import to_onnx
    from widemargin.exchange.scikit_learn.conversion import from_sklearn, to_sklearn
    from widemargin.exchange.scikit_learn.patching import patch_sklearn, unpatch_sklearn
    from widemargin.io import read
    from widemargin.preparation import Model
    from widemargin.series import SeriesSVC, SeriesSVR
    from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, certify
    from widemargin.tuning import TunedSVC, TunedSVR
    from widemargin.workflow.comparison import compare
    from widemargin.workflow.evaluation import evaluate
    from widemargin.workflow.explanation import explain
    from widemargin.workflow.prediction import predict
    from widemargin.workflow.training import train
else:

    def __getattr__(name: str) -> Any:
        if name == "plot":
            return import_module("widemargin.plot")
        if name in _HOMES:
            return getattr(import_module(f"widemargin.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'widemargin' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
