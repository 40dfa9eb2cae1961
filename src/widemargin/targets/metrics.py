"""What is known of a metric by its name: one of TITLES, or one of scikit-learn's scorers."""

import math
import re
from typing import Any

TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "roc_auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "inliers": "Inliers",
    "label_accuracy": "Labels right",
    "exact_match": "Rows wholly right",
}
# The metrics that are a share of rows, and the place of the class that those rows have, if one.
SHARES = {"accuracy": None, "inliers": None, "sensitivity": 1, "specificity": 0}
# Those that follow from the share that is right of rows which the predictions help to pick.
SHARES_OF_CALLS = "precision", "jaccard", "f1"
# The errors that are printed as they are, and the scorers that give their negatives.
ERRORS = {"rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error"}
# Other names for a metric, or for its negative.
_SYNONYMS = {
    **{scorer: name for name, scorer in ERRORS.items()},
    **dict.fromkeys(["precision_micro", "recall_micro", "f1_micro", "recall_weighted"], "accuracy"),
    "recall": "sensitivity",
    "recall_macro": "balanced_accuracy",
    "neg_brier_score": "brier",
}


def usual_name(metric: str, classes: Any) -> str:
    """The one name under which a metric gets its interval and its test."""
    if classes is None and not is_for_quantities(metric):  # it is one of several labels
        return metric
    if metric == "roc_auc_ovr" or (metric.startswith("roc_auc") and len(classes) == 2):
        return "roc_auc"
    return _SYNONYMS.get(metric, metric)


def title_of(metric: str) -> str:
    return TITLES.get(metric, metric)


def is_for_quantities(scorer: str) -> bool:
    return bool(re.search("^r2|explained_variance|_error|_deviance", scorer))


def needs_probabilities(metric: str | None) -> bool:
    return bool(re.search("brier|log_loss|roc_auc_ov", metric or ""))


def needs_strengths(metric: str) -> bool:
    """Whether the metric looks past the predicted class, at probabilities or decision values."""
    return needs_probabilities(metric) or ranks_rows(metric) or "top_k" in metric


def ranks_rows(metric: str) -> bool:
    """Whether the metric compares one row's strengths with another's."""
    return bool(re.search("auc|average_precision", metric))


def score_of_no_loss(metric: str) -> float | None:
    """The best score, if the metric is a loss, its negative, or 1 less a loss."""
    if metric.startswith(("r2", "d2_", "explained")):
        return 1.0
    is_loss = metric.startswith(("neg_", "brier", *ERRORS)) and "ratio" not in metric
    return 0.0 if is_loss else None


def is_percentage(metric: str) -> bool:
    return metric in SHARES or metric in ("balanced_accuracy", "label_accuracy", "exact_match")


def shown(metric: str, value: float | None) -> str:
    """A score as people write it."""
    if value is None or math.isnan(value):
        return "undefined"
    if is_percentage(metric):
        return f"{value:.2%}"
    return f"{value:.4g}" if metric in ERRORS or "error" in metric else f"{value:z.3f}"
