"""What `train` and `inspect` say about a model."""

from collections import defaultdict
from typing import Any

from widemargin.joint_model import JointModel
from widemargin.model import Model
from widemargin.text import counted, listed, plain


def summarise(model: Model) -> dict[str, Any]:
    """The model in JSON's terms."""
    method, target, svm = model.method, model.target, model.svm
    rows, features = method.size(svm)
    search, selection = method.search(model.estimator), model.selection
    cv_score = None
    if search:
        cv_score = search.pop("score")
        search["metric"] = search["metric"] or target.usual_metric
    if selection:  # a search sees columns that were chosen with its held-out rows
        cv_score = selection.cv_score
    if search and search["n_candidates"] > 1:  # the best of many tries flatters
        cv_score = None
    compressed = {}
    if model.compression:  # any score was the original's
        cv_score, compressed = None, {"compression": model.compression.to_dict()}
    return {
        "task": target.task,
        "estimator": type(svm).__name__,
        "params": method.parameters(svm),
        "classes": target.spelled(target.classes).tolist() if target.has_classes else None,
        "probability": bool(model.predict_proba),
        "n_samples": rows,
        "n_features": features,
        "n_support": method.count_vectors(svm),
        "scaling": model.preparation.scaling_,
        "cv_score": cv_score,
        "search": search,
        "selection": selection and {"columns": selection.columns, "metric": selection.metric},
        "cutoff": _cutoff(model),
        "n_held_out": len(model.errors.sizes) if model.errors else None,
        **compressed,
        **(_several(model) if isinstance(model, JointModel) else {}),
    } | method.details(model.estimator, model.preparation, model.layout)


def facts_of(summary: dict[str, Any]) -> dict[str, str]:
    """A summary in words."""
    parameters = dict(summary["params"])
    lines = {"Model": summary["estimator"]}
    if name := parameters.pop("kernel", None):  # another library's estimator may have none
        lines["Model"] += f", {'learnt' if name == 'auto' else name} kernel"
    if parameters:
        lines["Parameters"] = ", ".join(f"{k} = {plain(v)}" for k, v in parameters.items())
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
    if "targets" in summary:
        lines["Targets"] = listed(summary["targets"], 10)
    if summary["classes"]:
        lines["Classes"] = listed(summary["classes"], 10)
    if summary["n_support"] is not None:
        lines["Support vectors"] = f"{summary['n_support']:,}"
    if lost := summary.get("compression"):
        lines["Compressed"] = (
            f"from {lost['vectors_before']:,} vectors to {lost['vectors_after']:,}"
        )
    if summary["selection"]:
        lines["Selected"] = listed(summary["selection"]["columns"], 10)
    search = summary["search"]
    if was_searched(summary):
        lines["Search"] = (
            f"{search['n_candidates']:,} settings, by {search['metric']} {_folds(search)}"
        )
    elif summary["cv_score"] is not None:
        lines["Cross-validation"] = _cross_validation(summary)
    if summary["cutoff"]:
        lines["Cut-off"] = summary["cutoff"]["description"]
    return lines


def was_searched(summary: dict[str, Any]) -> bool:
    """Whether cross-validation chose among several settings."""
    return bool(summary["search"]) and summary["search"]["n_candidates"] > 1


def cutoff_in_words(model: Model) -> str | None:
    """Such as "yes from a probability of 0.08, for a sensitivity of 90%".

    None where each label is simply the likeliest class.
    """
    cutoff, weighted = model.cutoff, is_weighted(model)
    if cutoff is None:
        return "the class weights tilt each label away from the likeliest" if weighted else None
    rate, when = f"{100 * cutoff.level:.4g}%", ", before compression" if model.compression else ""
    if cutoff.is_for_outliers:
        return f"placed by held-out rows, to flag about {rate} of new normal rows{when}"
    has_probabilities, share = bool(model.predict_proba), cutoff.probability
    is_off_centre = has_probabilities and share and abs(share - 0.5) > 0.005
    if not (cutoff.rule or weighted or is_off_centre):
        return None

    if share is None:
        place = f"a decision value of {cutoff.value if cutoff.positive else -cutoff.value:z.3g}"
    elif has_probabilities:
        place = f"a probability of {share:.3g}"
    else:
        place = f"about a {share:.1%} chance"
    text = f"{model.spelled(model.classes_)[cutoff.positive]} from {place}"
    if cutoff.is_by_rate:
        return f"{text}, for a {cutoff.rule} of {rate} on held-out rows{when}"
    if cutoff.metric:
        return f"{text}, for the best {cutoff.metric} on held-out rows{when}"
    if model.favoured_class is not None:
        moved = "moved" if cutoff.rule else "moved by class weights"
        return f"{text}, {moved} so that {model.favoured_class} is predicted at all"
    return f"{text}, with the class weights" if weighted and not cutoff.rule else text


def is_weighted(model: Model) -> bool:
    """Whether its classes were given weights."""
    return bool(model.svm.get_params().get("class_weight"))


def _cross_validation(summary: dict[str, Any]) -> str:
    selection, search, score = summary["selection"], summary["search"], summary["cv_score"]
    metric = (selection or search)["metric"]
    scored = f"{metric} {score:.2%}" if metric == "accuracy" else f"{metric} {score:.4f}"
    if selection:
        return f"{scored}, with the columns chosen again in each fold"
    return f"{scored} {_folds(search)}"


def _folds(search: dict[str, Any]) -> str:
    return f"on {counted(search['n_splits'], 'fold')} of {search['n_samples']:,} rows"


def _several(model: JointModel) -> dict[str, Any]:
    if model.line is None:
        return {"targets": model.targets}
    words = f"each label from a probability of {model.line:.3g}"
    cutoff = {"positive": None, "probability": model.line, "description": words}
    return {"targets": model.targets, "cutoff": cutoff}


def _cutoff(model: Model) -> dict[str, Any] | None:
    words, cutoff = cutoff_in_words(model), model.cutoff
    if words is None:
        return None
    return {
        "positive": model.spelled(model.target.classes)[cutoff.positive] if cutoff else None,
        "probability": cutoff.probability if cutoff else None,
        "description": words,
    }
