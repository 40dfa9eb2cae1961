"""The format is what the schema says: the code can neither outgrow it nor change it unnoticed."""

import dataclasses
import inspect
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from widemargin import SVC, SeriesSVC, load, save
from widemargin.exchange import schema, values
from widemargin.exchange.container import VERSION
from widemargin.exchange.schema import ESTIMATORS, RECORDS, SPLITTERS
from widemargin.io import ModelFileError
from widemargin.preparation.series_rows import Channel
from widemargin.series import filters, kernel, quantiles, views

KEPT = Path(__file__).parent / "kept"
KEPT_FILES = sorted([*KEPT.glob(f"version-{VERSION}/*.model"), *KEPT.glob("training-*/*.wm")])
STRUCTURED = "components ordinary scoring ordered forward time_limit n_jobs random_state"
JOINT = "labels scoring ordered forward time_limit n_jobs random_state"
# Parameters of the format that no kept file holds. A new one is listed here until one does.
NOT_YET_KEPT = {
    *(("Compression", name) for name in RECORDS["Compression"].parameters),
    *(("Column", name) for name in ("unit", "missing", "range")),
    ("Cutoff", "favoured"),
    ("Cutoff", "metric"),
    ("Errors", "class_units"),
    ("Errors", "classes"),
    ("Errors", "timed_by"),
    ("Familiar", "reliance"),
    ("Familiar", "small"),
    ("Familiar", "usually_odd"),
    ("Kept", "features"),
    ("Layout", "sheet"),
    ("Model", "learnt_task"),
    ("Preparation", "gaps"),
    ("Preparation", "trusted"),
    ("Spectra", "axis"),
    ("Spectra", "cuts"),
    ("TunedSVC", "time_limit"),
    ("TunedSVR", "time_limit"),
    ("AutoSVC", "forward"),
    ("AutoSVR", "forward"),
    ("AutoSVC", "time_limit"),
    ("AutoSVR", "time_limit"),
    ("Gaps", "number"),
    *(("Columns", name) for name in ("numbers", "flags", "levels", "means", "functions")),
    *(("Columns", name) for name in ("parts", "knots")),
    *(("Levels", name) for name in ("columns", "values")),
    *(("Means", name) for name in ("sources", "keys", "table")),
    *(("Curves", name) for name in ("heights", "weights", "turn")),
    *(("Patchwork", name) for name in ("kernel", "coef0", "C", "logistic", "centre", "unit")),
    *(("Patchwork", name) for name in ("support_", "support_vectors_", "anchors", "patches")),
    *(("Patch", name) for name in ("rows", "coef")),
    *(("ForwardFolds", name) for name in ("count", "repeats", "stratified", "seed")),
    ("ScorerOfClass", "description"),
    ("ScorerOfClass", "positive"),
    ("Preparation", "encoder"),
    *(
        (record, name)
        for record, names in {
            "NGrams": "column words pairs pieces idf keeps_contacts pretrained",
            "Pretrained": "name revision digest pooling width",
            "Molecules": "column keys sizes centre spread fragments",
            "Sequences": "column letters length aligned",
            "StructuredSVC": f"{STRUCTURED} class_weight",
            "StructuredSVR": STRUCTURED,
            "StructuredMachine": "components C parts vectors is_linear centre unit",
            "SolvedPart": "rows support coef intercept",
            "JointModel": " ".join(RECORDS["JointModel"].parameters),
            "JointSVM": JOINT,
            "StructuredJointSVM": f"{JOINT} components ordinary",
            "SeriesJointSVM": "C epsilon labels tol n_jobs random_state",
            "OneEach": "estimators labels",
            "RidgeMachine": "kernel gamma C support_ support_vectors_ coef intercept",
            "SeveralQuantities": "classes spellings names",
            "Labels": "classes spellings names values written fewest most separator",
            "Layout": "targets target_positions",
            "Component": "name distances is_spare",
            **dict.fromkeys(["Distance", "Coordinates", "MinMax"], "start stop weight"),
            "WeightedDegree": "start stop weight alphabet degree",
            "GappedKmers": "start stop weight alphabet size window both_strands classes",
        }.items()
        for name in names.split()
    ),
}
CLASSES = np.arange(12) % 2
X = np.random.default_rng(0).normal(size=(12, 20)) + CLASSES[:, None]


def saved(model):
    save(model, file := io.BytesIO())
    return file.getvalue()


def header_of(content):
    return json.loads(content.split(b"\n", 2)[1])


def fields_in(value):
    """Each pair of a record's type and the name of one of its fields."""
    if isinstance(value, dict):
        for key in [*value.get("parameters", ()), *value.get("fitted", ())]:
            yield value["type"], key
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from fields_in(item)


@pytest.mark.parametrize("name", RECORDS)
def test_every_parameter_is_in_the_schema(name):
    record = RECORDS[name]
    written = {record.renamed.get(key, key) for key in record.parameters}
    assert written == set(inspect.signature(record.kind).parameters)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_fitted_attribute_comes_back(name):
    def public(estimator):
        return {name for name in vars(estimator) if not name.startswith("_")}

    needed = {"ordinary": [(0, 20)]} if "ordinary" in ESTIMATORS[name].parameters else {}
    y = np.column_stack([CLASSES, X[:, 0]]) if "Joint" in name else CLASSES
    estimator = ESTIMATORS[name].kind(**needed).fit(pd.DataFrame(X).add_prefix("x"), y)
    assert b'"added"' not in saved(estimator)
    assert public(load(io.BytesIO(saved(estimator)))) == public(estimator)


@pytest.mark.parametrize("path", KEPT_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_names_in_a_file_stay_until_the_version_changes(path):
    then, now = (set(fields_in(header_of(c))) for c in (path.read_bytes(), saved(load(path))))
    assert {field for field in then - now if field[0] in RECORDS} == set()


def test_no_parameter_is_renamed_lost_or_added_unnoticed():
    """The schema takes its names from the code, so only the kept files can hold them still."""
    kept = {field for path in KEPT_FILES for field in fields_in(header_of(path.read_bytes()))}
    kept = {(name, key) for name, key in kept if name not in SPLITTERS}
    fitted = {(name, key) for name, record in RECORDS.items() for key in record.fitted}
    parameters = {(name, key) for name, record in RECORDS.items() for key in record.parameters}
    assert parameters == (kept - fitted) | NOT_YET_KEPT


def test_no_field_of_a_plain_record_takes_just_any_value():
    """A field hinted as `Any` would let a damaged file put anything there."""
    untyped = {name for name, record in RECORDS.items() if Any in record.parameters.values()}
    assert untyped == {*ESTIMATORS, "Preparation", "Folds"}


def test_a_renamed_class_and_field_leave_the_file_as_it_was(monkeypatch):
    path = KEPT / f"version-{VERSION}/series-svc.model"
    before = saved(load(path))
    Pick = dataclasses.make_dataclass("Pick", [("position", int)], frozen=True)
    renamed = schema._from_fields(Pick, renamed={"number": "position"})
    monkeypatch.setitem(RECORDS, "Channel", renamed)
    steps = RECORDS["Preparation"].fitted | {"steps_": list}
    monkeypatch.setitem(RECORDS, "Preparation", RECORDS["Preparation"]._replace(fitted=steps))
    model = load(path)
    assert model.preparation.steps_[0] == Pick(2) != Channel(2)
    assert saved(model) == before


def test_a_users_attribute_comes_back_and_is_kept_apart_from_the_schemas():
    model = SVC().fit(X, CLASSES)
    model.batch_, model.scratch = {"instrument": 3}, print
    assert list(header_of(saved(model))["model"]["added"]) == ["batch_"]
    assert load(io.BytesIO(saved(model))).batch_ == {"instrument": 3}


def test_version_1_had_a_users_attribute_among_the_fitted():
    contents = values.encode(SVC().fit(X, CLASSES))
    contents.model["fitted"]["batch_"] = 3
    assert values.decode(contents._replace(version=1)).batch_ == 3
    with pytest.raises(ModelFileError, match="batch_"):
        values.decode(contents)


@pytest.mark.parametrize("name", ["predict", "__class__", "intercept_"])
def test_an_added_attribute_cannot_take_the_place_of_the_estimators_own(name):
    contents = values.encode(SVC().fit(X, CLASSES))
    contents.model["added"] = {name: 0}
    with pytest.raises(ModelFileError, match=name):
        values.decode(contents)


def test_a_series_model_does_not_depend_on_the_constants_in_the_code(monkeypatch):
    series = [X[0], X[1] * 50, np.tile(X[2], 2)[:21], X[3, :19], X[4] * 1e-3 + 1]
    model = SeriesSVC().fit(X, CLASSES)
    content, expected = saved(model), model.decision_function(series)
    for module in filters, quantiles, views, kernel:
        for name, value in list(vars(module).items()):
            if name.isupper() and type(value) in (int, float):
                monkeypatch.setattr(module, name, value * 2)
    monkeypatch.setattr(views.Units.__init__, "__defaults__", (2.0, 0.1, 0.0))
    monkeypatch.setattr(kernel, "RECIPES", [])
    assert_array_equal(load(io.BytesIO(content)).decision_function(series), expected)
