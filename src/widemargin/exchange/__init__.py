"""Models to and from files: our own, and LIBSVM's."""

from typing import TYPE_CHECKING

from widemargin.lazy import listing, offering

__all__ = ["ModelFileError", "load", "save"]

if TYPE_CHECKING:
    from widemargin.exchange.container import ModelFileError
    from widemargin.exchange.files import load, save
else:
    __getattr__ = offering(
        __name__, {"ModelFileError": ".container", "load": ".files", "save": ".files"}
    )
    __dir__ = listing(globals())
