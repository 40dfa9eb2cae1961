"""The kernel for time series and spectra.

Data flows from `cases` through `views` and the transforms (`filters`, `quantiles`) to `kernel`,
on which `estimators` train one SVM.
"""

from widemargin.series.estimators import SeriesSVC, SeriesSVR

__all__ = ["SeriesSVC", "SeriesSVR"]
