"""What the user of an exported graph must know of it."""

import json
from typing import Any

import onnx

from widemargin.text import counted, listed


def signature(model: onnx.ModelProto) -> list[tuple[str, ...]]:
    """For each input and output: which it is, its name, type and shape, and its columns."""
    names = _names_in(model)
    names["probabilities"] = names.get("classes", [])

    def row(role: str, value: onnx.ValueInfoProto) -> tuple[str, ...]:
        tensor = value.type.tensor_type
        kind = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name.replace(
            "object", "string"
        )
        shape = " x ".join(size.dim_param or str(size.dim_value) for size in tensor.shape.dim)
        return role, value.name, kind, shape, listed(names.get(value.name, []))

    sides = {"input": model.graph.input, "output": model.graph.output}
    return [row(role, value) for role, values in sides.items() for value in values]


def notes_on(model: onnx.ModelProto) -> list[str]:
    names, notes = _names_in(model), []
    if "categories" in names:
        notes.append(
            'give a missing category as "". The graph cannot warn of one that training never saw'
        )
    if "dates" in names:
        notes.append(f"give {listed(names['dates'])} as days since 1970-01-01 00:00 UTC")
    if errors := names.get("float32_errors"):
        notes.append(
            f"float32 is used for {counted(len(errors), 'kernel sum')}, whose error measured at "
            f"most {max(errors):.1e} of the values' spread"
        )
    elif errors is not None:
        notes.append("the graph is all float64, as float32 is too coarse here or no quicker")
    return notes


def _names_in(model: onnx.ModelProto) -> dict[str, list[Any]]:
    return {entry.key: json.loads(entry.value) for entry in model.metadata_props}
