"""Helpers for the tests of the readers."""

import numpy as np
from scipy import sparse

from widemargin.io import read


def write(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read_text(folder, content, name="data.csv", **options):
    return read(write(folder, content, name), **options)


def rows(X):
    """Any kind of X as nested lists, with None for whatever is missing."""
    if sparse.issparse(X):
        X = X.toarray()
    if hasattr(X, "iloc"):
        X = X.astype(object).to_numpy()
    if isinstance(X, list) or np.ndim(X) > 0:
        return [rows(part) for part in X]
    return None if X != X else X
