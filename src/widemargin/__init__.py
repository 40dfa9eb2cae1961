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
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["plot"], _HOMES)

sys.meta_path.append(MovedModules())
