"""What `train` does and tells that is particular to the learnt kernel."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.preparation import Model
from widemargin.preparation.cutoff import log_odds
from widemargin.preparation.sources import Sources
from widemargin.preparation.spectra import bands_among, positions_of
from widemargin.workflow.held_out import count_units

_FEWEST_BANDS, _MOST_LISTED, _ENOUGH_UNITS = 10, 20, 400


def has_ordered_header(data: Dataset) -> bool:
    """Names such as x1, x2, x3 only count the columns, and say nothing of their order."""
    positions = positions_of(bands_among(data.feature_names or []) or [])
    if positions is None or len(positions) < _FEWEST_BANDS:
        return False
    return bool(abs(np.median(np.diff(positions))) != 1)


def own_held_out(estimator: Any, samples: Samples) -> HeldOut | None:
    """A learnt kernel's held-out values, where they are too many for its choice to have fitted."""
    if not hasattr(estimator, "cv_predictions_"):
        return None
    rows = np.flatnonzero(pd.DataFrame(estimator.cv_predictions_).notna().all(axis=1))
    values = estimator.cv_predictions_[rows]
    every_class = values.ndim == 1 or values.any(axis=0).all()
    if count_units(samples, rows) < _ENOUGH_UNITS or not every_class:
        return None
    return HeldOut(rows, np.zeros_like(rows), values if values.ndim == 1 else log_odds(values))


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
