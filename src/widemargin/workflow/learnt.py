"""What `train` does and tells that is particular to the learnt kernel."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io import Dataset
from widemargin.preparation import Model
from widemargin.preparation.sources import Sources
from widemargin.preparation.spectra import bands_among, positions_of

_FEWEST_BANDS, _MOST_LISTED = 10, 20


def has_ordered_header(data: Dataset) -> bool:
    """Names such as x1, x2, x3 only count the columns, and say nothing of their order."""
    positions = positions_of(bands_among(data.feature_names or []) or [])
    if positions is None or len(positions) < _FEWEST_BANDS:
        return False
    return bool(abs(np.median(np.diff(positions))) != 1)


def importance_by_column(model: Model) -> dict[str, float]:
    """The columns with the largest shares, where a category's or a text's features count as one."""
    shares = model.estimator.feature_importances_
    sources = Sources.of(model.preparation, sparse.csr_array(shares[None]), model.layout.index_base)
    totals = pd.Series(np.bincount(sources.owners, shares[sources.features]), sources.names)
    totals = totals.nlargest(_MOST_LISTED)
    return {str(name): float(share) for name, share in totals.items() if share > 0}


def members_of(model: Model) -> list[dict[str, Any]]:
    return [
        {
            "weight": member.weight,
            "design": member.design,
            "kernel": getattr(member.svm, "kernel", "series"),
            "C": member.svm.C,
            "n_support": len(member.svm.support_),
        }
        for member in model.estimator.members_
    ]
