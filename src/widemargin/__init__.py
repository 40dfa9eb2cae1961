"""Exact kernel support vector machines, many times faster."""

import sys

import lazy_loader

from widemargin.moved import MovedModules

__version__ = "0.1.0"

# Each name is imported on first use, so that a command starts at once. Editors read `__init__.pyi`.
_HOMES = {
    "svm": ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "certify"],
    "tuning": ["TunedSVC", "TunedSVR"],
    "series": ["SeriesSVC", "SeriesSVR"],
    "auto": ["AutoSVC", "AutoSVR"],
    "io": ["read"],
    "model": ["Model"],
    "estimators": ["Classifier", "Regressor"],
    "exchange.files": ["save", "load"],
    "exchange.onnx": ["to_onnx"],
    "exchange.scikit_learn.conversion": ["from_sklearn", "to_sklearn"],
    "exchange.scikit_learn.patching": ["patch_sklearn", "unpatch_sklearn"],
    "commands.train": ["train"],
    "commands.predict": ["predict"],
    "commands.evaluate": ["evaluate"],
    "commands.explain": ["explain"],
    "commands.compare": ["compare"],
    "commands.compress": ["compress"],
}
_PACKAGES = ["auto", "distributed", "io", "plot", "preparation", "series", "svm", "tuning"]
__getattr__, _, _names = lazy_loader.attach(__name__, _PACKAGES, _HOMES)
# `import *` must neither hide the standard `io`, nor need the extra `dask`.
__all__ = [name for name in _names if name == "plot" or name not in _PACKAGES]


def __dir__() -> list[str]:
    """Tools such as `help` fetch all of these, which must not fail for want of an extra."""
    return [name for name in _names if name != "distributed"]


sys.meta_path.append(MovedModules())
