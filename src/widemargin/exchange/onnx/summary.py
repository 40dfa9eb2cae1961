"""What the user of an exported graph must know of it."""

import json

import onnx

from widemargin.text import listed


def signature(model: onnx.ModelProto) -> list[tuple[str, ...]]:
    """For each input and output: which it is, its name, type and shape, and its columns."""
    names = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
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
    if all(value.name != "categories" for value in model.graph.input):
        return []
    return ['give a missing category as "". The graph cannot warn of one that training never saw']
