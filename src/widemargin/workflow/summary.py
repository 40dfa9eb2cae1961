"""What `train` and `inspect` say about a model."""

from collections import defaultdict
from typing import Any

from widemargin.preparation import Model
from widemargin.text import counted, listed
from widemargin.workflow.cutoff import in_words
from widemargin.workflow.learnt import importance_by_column, members_of

_KERNEL_PARAMETERS = {"poly": ["degree", "coef0"], "sigmoid": ["coef0"]}


def of(model: Model) -> dict[str, Any]:
    """The model in JSON's terms."""
    estimator, svm = model.estimator, model.svm
    rows, features = getattr(svm, "shape_fit_", (None, None))  # series have no such shape
    classifies = model.task == "classification"
    searched = hasattr(estimator, "best_score_")
    classes = model.spelled(model.classes_).tolist() if classifies else None
    learnt: dict[str, Any] = {}
    if hasattr(estimator, "members_"):
        learnt = {"members": members_of(model), "importance": importance_by_column(model)}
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
        "cv_score": _cv_score(model, searched),
        "search": _search(estimator, model.task) if searched else None,
        "selection": _selection(model),
        "cutoff": _cutoff(model),
        "n_held_out": len(model.errors.sizes) if model.errors else None,
    } | learnt


def facts(summary: dict[str, Any]) -> dict[str, str]:
    """A summary in words."""
    parameters = dict(summary["params"])
    lines = {"Model": f"{summary['estimator']}, {parameters.pop('kernel')} kernel"}
    if parameters:
        lines["Parameters"] = ", ".join(f"{k} = {_shown(v)}" for k, v in parameters.items())
    if members := summary.get("members"):
        kernels: defaultdict[str, float] = defaultdict(float)
        for member in members:
            kernels[member["kernel"]] += member["weight"]
        shares = ", ".join(f"{share:.0%} {kernel}" for kernel, share in kernels.items())
        lines["Sum of"] = f"{counted(len(members), 'SVM')}: {shares}"
        first = list(summary["importance"].items())[:8]
        lines["Columns that matter"] = ", ".join(f"{name} {share:.0%}" for name, share in first)
    sizes = [(summary["n_samples"], "row"), (summary["n_features"], "feature")]
    if known := [counted(size, noun) for size, noun in sizes if size]:
        lines["Training data"] = ", ".join(known)
    if classes := summary["classes"]:
        lines["Classes"] = listed(classes, 10)
    lines["Support vectors"] = f"{summary['n_support']:,}"
    score = summary["cv_score"]
    if selection := summary.get("selection"):  # the summary in an older pickle lacks the key
        lines["Selected"] = listed(selection["columns"], 10)
        if score is not None:
            lines["Cross-validation"] = (
                f"{_scored(selection['metric'], score)}, with the columns chosen again in each fold"
            )
    elif search := summary["search"]:
        folds = f"on {search['n_splits']} folds of {search['n_samples']:,} rows"
        lines["Cross-validation"] = _scored(search["metric"], score) + (
            f", the best of {search['n_candidates']:,} settings {folds}, and so optimistic: "
            "evaluate gives the honest score"
            if search["n_candidates"] > 1
            else f" {folds}"
        )
    if cutoff := summary.get("cutoff"):
        lines["Cut-off"] = cutoff["description"]
    return lines


def _scored(metric: str, score: float) -> str:
    return f"{metric} {score:.2%}" if metric == "accuracy" else f"{metric} {score:.4f}"


def _cv_score(model: Model, searched: bool) -> float | None:
    """A search sees columns that were chosen with its held-out rows, so its score flatters them."""
    if model.selection:
        return model.selection.cv_score
    return model.estimator.best_score_ if searched else None


def _selection(model: Model) -> dict[str, Any] | None:
    chosen = model.selection
    return {"columns": chosen.columns, "metric": chosen.metric} if chosen else None


def _cutoff(model: Model) -> dict[str, Any] | None:
    if not (words := in_words(model)):
        return None
    cutoff = model.cutoff
    return {
        "positive": model.spelled(model.classes_)[cutoff.positive] if cutoff else None,
        "probability": cutoff.probability if cutoff else None,
        "description": words,
    }


def _parameters(svm: Any) -> dict[str, Any]:
    """The parameters that shape this model. LIBSVM's files record only the kernel's."""
    values = svm.get_params()
    if hasattr(svm, "members_"):
        weighted = values.get("class_weight") is not None
        return {"kernel": "auto"} | ({"class_weight": values["class_weight"]} if weighted else {})
    kernel = values.get("kernel", "series")
    names = ["C", "nu", "epsilon"] if kernel == "series" or svm.shape_fit_[0] else []
    if kernel not in ("linear", "precomputed", "series"):
        values["gamma"] = svm.gamma_
        names += ["gamma", *_KERNEL_PARAMETERS.get(kernel, [])]
    usual = {"loss": getattr(type(svm), "loss", None), "multi_class": "ovo", "class_weight": None}
    names += [name for name, default in usual.items() if values.get(name, default) != default]
    return {"kernel": kernel} | {name: values[name] for name in names if name in values}


def _search(tuned: Any, task: str) -> dict[str, Any]:
    by_default = "accuracy" if task == "classification" else "r2"
    return {
        "metric": str(getattr(tuned.scoring, "description", tuned.scoring) or by_default),
        "n_candidates": getattr(tuned, "n_candidates_", None) or len(tuned.cv_results_["params"]),
        "n_splits": tuned.n_splits_,
        "n_samples": tuned.n_search_samples_,
    }


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
