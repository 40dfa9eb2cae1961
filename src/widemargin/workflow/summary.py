"""What `train` and `inspect` say about a model."""

from typing import Any

from widemargin.preparation import Model
from widemargin.preparation.notes import listed

_KERNEL_PARAMETERS = {"poly": ["degree", "coef0"], "sigmoid": ["coef0"]}


def of(model: Model) -> dict[str, Any]:
    """The model in JSON's terms."""
    estimator, svm = model.estimator, model.svm
    rows, features = getattr(svm, "shape_fit_", (None, None))  # series have no such shape
    classifies = model.task == "classification"
    searched = hasattr(estimator, "best_params_")
    classes = model.spelled(model.classes_).tolist() if classifies else None
    return {
        "task": model.task,
        "estimator": type(svm).__name__,
        "params": _parameters(svm),
        "classes": classes,
        "probability": hasattr(estimator, "predict_proba"),
        "n_samples": rows or None,
        "n_features": features,
        "n_support": len(svm.support_),
        "scaling": model.preparation.scaling_,
        "cv_score": estimator.best_score_ if searched else None,
        "search": _search(estimator, model.task) if searched else None,
    }


def facts(summary: dict[str, Any]) -> dict[str, str]:
    """A summary in words."""
    parameters = dict(summary["params"])
    lines = {"Model": f"{summary['estimator']}, {parameters.pop('kernel')} kernel"}
    if parameters:
        lines["Parameters"] = ", ".join(f"{k} = {_shown(v)}" for k, v in parameters.items())
    sizes = [(summary["n_samples"], "rows"), (summary["n_features"], "features")]
    if known := [f"{size:,} {noun}" for size, noun in sizes if size]:
        lines["Training data"] = ", ".join(known)
    if classes := summary["classes"]:
        lines["Classes"] = listed(classes, 10)
    lines["Support vectors"] = f"{summary['n_support']:,}"
    if search := summary["search"]:
        score, metric = summary["cv_score"], search["metric"]
        shown = f"{score:.2%}" if metric == "accuracy" else f"{score:.4f}"
        lines["Cross-validation"] = (
            f"{metric} {shown}, the best of {search['n_candidates']:,} settings "
            f"on {search['n_splits']} folds of {search['n_samples']:,} rows"
        )
    return lines


def _parameters(svm: Any) -> dict[str, Any]:
    """The parameters that shape this model. LIBSVM's files record only the kernel's."""
    values = svm.get_params()
    kernel = values.get("kernel", "series")
    names = ["C", "nu", "epsilon"] if kernel == "series" or svm.shape_fit_[0] else []
    if kernel not in ("linear", "precomputed", "series"):
        values["gamma"] = svm.gamma_
        names += ["gamma", *_KERNEL_PARAMETERS.get(kernel, [])]
    usual = {"loss": "hinge", "multi_class": "ovo", "class_weight": None}
    names += [name for name, default in usual.items() if values.get(name, default) != default]
    return {"kernel": kernel} | {name: values[name] for name in names if name in values}


def _search(tuned: Any, task: str) -> dict[str, Any]:
    by_default = "accuracy" if task == "classification" else "r2"
    return {
        "metric": getattr(tuned.scoring, "description", tuned.scoring) or by_default,
        "n_candidates": len(tuned.cv_results_["params"]),
        "n_splits": tuned.n_splits_,
        "n_samples": tuned.n_search_samples_,
    }


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
