"""What is known of a metric by its name: one of TITLES, or one of scikit-learn's scorers."""

import math
import re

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
}
# The metrics that are a share of rows, and the place of the class that those rows have, if one.
SHARES = {"accuracy": None, "inliers": None, "sensitivity": 1, "specificity": 0}
# The errors that are printed as they are, and the scorers that give their negatives.
ERRORS = {"rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error"}


def title_of(metric: str) -> str:
    return TITLES.get(metric, metric)


def is_for_quantities(scorer: str) -> bool:
    return bool(re.search("^r2|explained_variance|_error|_deviance", scorer))


def needs_probabilities(metric: str | None) -> bool:
    return bool(re.search("brier|log_loss|roc_auc_ov", metric or ""))


def needs_strengths(metric: str) -> bool:
    """Whether the metric looks past the predicted class, at probabilities or decision values."""
    return needs_probabilities(metric) or bool(re.search("auc|average_precision|top_k", metric))


def score_of_no_loss(metric: str) -> float | None:
    """The best score, if the metric is a loss, its negative, or 1 less a loss."""
    if metric.startswith(("r2", "d2_", "explained")):
        return 1.0
    is_loss = metric.startswith(("neg_", "brier", *ERRORS)) and "ratio" not in metric
    return 0.0 if is_loss else None


def is_percentage(metric: str) -> bool:
    return metric in SHARES or metric == "balanced_accuracy"


def shown(metric: str, value: float | None) -> str:
    """A score as people write it."""
    if value is None or math.isnan(value):
        return "undefined"
    if is_percentage(metric):
        return f"{value:.2%}"
    return f"{value:.4g}" if metric in ERRORS or "error" in metric else f"{value:z.3f}"
