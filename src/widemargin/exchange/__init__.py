"""Models to and from files: our own, and LIBSVM's."""

from typing import TYPE_CHECKING

import lazy_loader

__all__ = ["load", "save"]

if TYPE_CHECKING:
    from widemargin.exchange.files import load, save

# LIBSVM's programs use this package, and must start without scikit-learn.
__getattr__, __dir__, _ = lazy_loader.attach(__name__, submod_attrs={"files": __all__})
