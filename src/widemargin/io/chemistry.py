"""RDKit, which reads molecules."""

from typing import Any

from widemargin.io.dataset import DataError


def rdkit_chem(what: str) -> Any:
    """The module `rdkit.Chem`, or else a refusal that says what to install."""
    try:
        from rdkit import Chem
    except ImportError:
        raise DataError(
            f"reading {what} needs RDKit: `pip install 'widemargin[molecules]'`"
        ) from None
    return Chem
