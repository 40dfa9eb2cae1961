"""Cross-validated search over C, gamma and epsilon, with the kernel shared between the cells."""

from widemargin.tuning.estimators import TunedSVC, TunedSVR
from widemargin.tuning.search import SubsampleWarning

__all__ = ["SubsampleWarning", "TunedSVC", "TunedSVR"]
