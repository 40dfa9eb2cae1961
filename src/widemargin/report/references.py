"""The papers behind a page: only those of the methods that it used."""

import numpy as np

from widemargin.report.layout import Section
from widemargin.results.provenance import Provenance

_PAPERS = {
    "Support vector machines": "Cortes C, Vapnik V (1995). Support-vector networks. Machine "
    "Learning 20, 273–297.",
    "Support vector regression": "Smola AJ, Schölkopf B (2004). A tutorial on support vector "
    "regression. Statistics and Computing 14, 199–222.",
    "One-class machines": "Schölkopf B, Platt JC, Shawe-Taylor J, Smola AJ, Williamson RC (2001). "
    "Estimating the support of a high-dimensional distribution. Neural Computation 13, 1443–1471.",
    "The sum of machines": "Caruana R, Niculescu-Mizil A, Crew G, Ksikes A (2004). Ensemble "
    "selection from libraries of models. International Conference on Machine Learning.",
    "Choosing inside each fold": "Varma S, Simon R (2006). Bias in error estimation when using "
    "cross-validation for model selection. BMC Bioinformatics 7, 91.",
    "The folds' overlap": "Nadeau C, Bengio Y (2003). Inference for the generalization error. "
    "Machine Learning 52, 239–281.",
    "Intervals of proportions": "Wilson EB (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association 22, 209–212.",
    "The bootstrap": "Efron B (1979). Bootstrap methods: another look at the jackknife. Annals of "
    "Statistics 7, 1–26.",
    "MCC": "Matthews BW (1975). Comparison of the predicted and observed secondary structure of T4 "
    "phage lysozyme. Biochimica et Biophysica Acta 405, 442–451.",
    "MCC of several classes": "Gorodkin J (2004). Comparing two K-category assignments by a "
    "K-category correlation coefficient. Computational Biology and Chemistry 28, 367–374.",
    "Importance by shuffling": "Breiman L (2001). Random forests. Machine Learning 45, 5–32.",
    "The permutation test": "Ojala M, Garriga GC (2010). Permutation tests for studying classifier "
    "performance. Journal of Machine Learning Research 11, 1833–1863.",
    "The paired test": "McNemar Q (1947). Note on the sampling error of the difference between "
    "correlated proportions or percentages. Psychometrika 12, 153–157.",
    "Several comparisons": "Holm S (1979). A simple sequentially rejective multiple test "
    "procedure. Scandinavian Journal of Statistics 6, 65–70.",
    "The rivals": "Pedregosa F et al. (2011). Scikit-learn: machine learning in Python. Journal of "
    "Machine Learning Research 12, 2825–2830.",
}


def references_section(used: dict[str, bool]) -> Section:
    """`used` says of some of the papers' subjects whether the page rests on them."""
    used = {"Support vector machines": True} | used
    papers = [f"{subject}: {paper}" for subject, paper in _PAPERS.items() if used.get(subject)]
    return Section("References", notes=papers)


def subjects_of(provenance: Provenance | None) -> dict[str, bool]:
    """Those of the model and its score."""
    if provenance is None:
        return {}
    kind, by_folds = provenance.estimator_type, len(provenance.choices) > 1
    is_quantity, labels = kind == "regressor", len(np.unique(provenance.held_out.truth))
    return {
        "Support vector regression": is_quantity,
        "One-class machines": kind == "outlier_detector",
        "The sum of machines": provenance.is_learnt,
        "Choosing inside each fold": by_folds,
        "The folds' overlap": by_folds,
        "Intervals of proportions": not is_quantity,
        "The bootstrap": labels > 1,
        "MCC": not is_quantity and labels > 1,
        "MCC of several classes": not is_quantity and labels > 2,
    }
