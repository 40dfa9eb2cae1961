"""Writing an ONNX graph as arithmetic on its values."""

import json
from collections.abc import Callable, Sequence
from functools import partial, partialmethod
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from widemargin import __version__

OPSET = 20  # the first with RegexFullMatch
DOUBLE, FLOAT, INT64, BOOL, STRING = (
    TensorProto.DOUBLE, TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL, TensorProto.STRING,
)  # fmt: skip
# Rows are taken in blocks, so that no intermediate has many more values than the first. Those of
# the inner loops have about the second, and stay in the processor's cache.
BLOCK_VALUES, CACHE_VALUES = 2**19, 2**18
# Protocol Buffers hold 2 GiB, of which a little is left for the nodes.
MOST_BYTES = 2**31 - 2**24


def inexpressible(what: str, remedy: str = "") -> ValueError:
    return ValueError(f"an ONNX export cannot hold {what}" + (f"; {remedy}" if remedy else ""))


class Value:
    """A tensor of a graph. Operators add nodes, and take arrays and numbers as constants."""

    __array_ufunc__ = None  # so that NumPy leaves `array + value` to us

    def __init__(self, graph: "Graph", name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def _arithmetic(self, kind: str, other: Any, reflected: bool = False) -> "Value":
        if not isinstance(other, Value):
            other = np.asarray(other)
            # onnxruntime's optimiser reads a lone constant as float32: to merge it with a matrix
            # product, or to drop it as 0 or 1. It leaves alone one whose shape it cannot foresee.
            with np.errstate(over="ignore"):
                if other.size == 1 and other.astype(np.float32) != other:
                    other = self.graph.op("Expand", other, self.op("Shape"))
        return self.graph.op(kind, *((other, self) if reflected else (self, other)))

    __add__ = __radd__ = partialmethod(_arithmetic, "Add")
    __mul__ = __rmul__ = partialmethod(_arithmetic, "Mul")
    __sub__ = partialmethod(_arithmetic, "Sub")
    __rsub__ = partialmethod(_arithmetic, "Sub", reflected=True)
    __truediv__ = partialmethod(_arithmetic, "Div")
    __rtruediv__ = partialmethod(_arithmetic, "Div", reflected=True)
    __matmul__ = partialmethod(op, "MatMul")
    __lt__ = partialmethod(op, "Less")
    __gt__ = partialmethod(op, "Greater")
    __ge__ = partialmethod(op, "GreaterOrEqual")
    __neg__ = partialmethod(op, "Neg")
    __abs__ = partialmethod(op, "Abs")

    def take(self, places: Any, axis: int = 1) -> "Value":
        if axis == 1 and not isinstance(places, Value) and np.size(places) > 1:
            return self.columns(self.graph.value(places))
        return self.op("Gather", places, axis=axis)

    def columns(self, places: "Value") -> "Value":
        """`self[:, places]` of a matrix. For single values, Gather takes ten times as long."""
        rows, joined = self.op("Shape", end=1), partial(self.graph.op, "Concat", axis=0)
        each = places.op("Reshape", [1, -1]).op("Expand", joined(rows, [1]))
        found = self.op("GatherElements", each, axis=1)
        return found.op("Reshape", joined(rows, places.op("Shape")), allowzero=True)

    def look_up(self, table: np.ndarray) -> "Value":
        """`table[self]`."""
        if table.ndim > 1:
            return self.graph.op("Gather", table, self)
        found = self.graph.op("GatherElements", table, self.op("Reshape", [-1]))
        return found.op("Reshape", self.op("Shape"), allowzero=True)

    def sum(self, axis: int = 1, keepdims: bool = True) -> "Value":
        return self.op("ReduceSum", [axis], keepdims=keepdims)

    def argmax(self) -> "Value":
        """The first of each row's greatest."""
        return self.op("ArgMax", axis=1, keepdims=False)

    def cast(self, to: int = DOUBLE) -> "Value":
        return self.op("Cast", to=to)

    def where(self, chosen: Any, otherwise: Any) -> "Value":
        return self.op("Where", chosen, otherwise)

    def unless(self, faults: "Value", message: str) -> "Value":
        """The same values, but the run fails with the message if any of `faults` is true.

        ONNX has no assertion. An index out of range is an error, which quotes the node's name.
        """
        found = faults.cast(INT64).op("ReduceSum", keepdims=False)
        return self + self.graph.op("Gather", [0.0], found, name=self.graph.fresh(f"{message} #"))

    def finite(self, message: str) -> "Value":
        return self.unless((self - self).op("ReduceSum").op("IsNaN"), message)


class Graph:
    """Collects nodes and constants. The first axis of most values runs over the rows.

    If it allows float32, `float32_errors` gets the measured error of each sum that is taken so.
    """

    def __init__(self, allows_float32: bool = False) -> None:
        self.float32_errors: list[float] | None = [] if allows_float32 else None
        self._model = helper.make_model(
            helper.make_graph([], "widemargin", [], []),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", OPSET)],
            producer_name="widemargin",
            producer_version=__version__,
        )
        self._nodes: list[onnx.NodeProto] = []
        self._numbers = count()
        self._bytes, self._widest = 0, 1

    def fresh(self, stem: str = "v") -> str:
        return f"{stem}{next(self._numbers)}"

    def input(self, name: str, kind: int, width: int) -> Value:
        self._model.graph.input.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        self.holds(width)
        return Value(self, name)

    def output(self, name: str, value: Value, kind: int, shape: Sequence[Any]) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._model.graph.output.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))

    def holds(self, values: int) -> None:
        """Note that an intermediate has this many values for each row."""
        self._widest = max(self._widest, values)

    def value(self, given: Any) -> Value:
        """A value as it is, or an array or a number as a constant."""
        if isinstance(given, Value):
            return given
        array = np.asarray(given)
        self._bytes += array.nbytes
        if self._bytes > MOST_BYTES:
            raise inexpressible("a model of over 2 GiB")
        self._model.graph.initializer.append(numpy_helper.from_array(array, name := self.fresh()))
        return Value(self, name)

    def node(
        self, kind: str, inputs: Sequence[Any], outputs: int, **attributes: Any
    ) -> list[Value]:
        names = ["" if given is None else self.value(given).name for given in inputs]
        results = [self.fresh() for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return [Value(self, name) for name in results]

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        return self.node(kind, inputs, 1, **attributes)[0]

    def beside(self, blocks: Sequence[Any]) -> Value:
        return self.op("Concat", *blocks, axis=1)

    def loop(self, most: Any, body: Callable[..., Sequence[Value]], *state: Value) -> list[Value]:
        """`going, *state = body(step, going, *state)`, up to `most` times. The state is float64."""
        types = [(INT64, []), (BOOL, []), *[(DOUBLE, [None, None])] * len(state)]
        inner = self._subgraph(body, types, types[1:])
        return self.node("Loop", [most, True, *state], len(state), body=inner)

    def in_blocks(self, function: Callable[..., Value], inputs: Sequence[Value]) -> Value:
        """`function(*inputs)`, a float64 matrix, in memory that does not grow with the rows."""
        return self._by_rows(function, inputs, DOUBLE, BLOCK_VALUES, self._widest)

    def in_cache(
        self, function: Callable[..., Value], inputs: Sequence[Value], kind: int = DOUBLE
    ) -> Value:
        """The same for a part of a block. What it holds does not make the blocks smaller."""
        return self._by_rows(function, inputs, kind, CACHE_VALUES, 1)

    def _by_rows(
        self,
        function: Callable[..., Value],
        inputs: Sequence[Value],
        kind: int,
        room: int,
        widest: int,
    ) -> Value:
        """A loop's results must have one shape, so the last turn repeats a row to fill up."""

        def body(places: Value) -> list[Value]:
            # onnxruntime's Gather copies only the first string of each row.
            return [function(*(given.op("GatherND", places) for given in inputs))]

        outside, self._widest = self._widest, widest
        inner = self._subgraph(body, [(INT64, [None, 1])], [(kind, [None, None])])
        most_rows, self._widest = max(1, room // self._widest), outside
        rows = inputs[0].op("Shape", end=1)
        turns = ((rows + (most_rows - 1)) / most_rows).op("Max", 1)
        size = (rows + turns - 1) / turns
        places = self.op("Range", 0, (turns * size).op("Squeeze"), 1).op("Min", rows - 1)
        places = places.op("Reshape", self.op("Concat", turns, size, [1], axis=0), allowzero=True)
        stacked = places.op("Scan", body=inner, num_scan_inputs=1)
        return stacked.op("Flatten", axis=2).op("Slice", [0], rows)

    def _subgraph(
        self, body: Callable[..., Sequence[Value]], takes: Sequence[Any], gives: Sequence[Any]
    ) -> onnx.GraphProto:
        """It `takes` and `gives` values of these types and shapes."""
        outer, self._nodes = self._nodes, []
        arguments = [Value(self, self.fresh()) for _ in takes]
        results = [result.op("Identity") for result in body(*arguments)]
        nodes, self._nodes = self._nodes, outer

        def typed(values: list[Value], types: Sequence[Any]) -> list[onnx.ValueInfoProto]:
            pairs = zip(values, types, strict=True)
            return [helper.make_tensor_value_info(value.name, *kind) for value, kind in pairs]

        inputs, outputs = typed(arguments, takes), typed(results, gives)
        return helper.make_graph(nodes, self.fresh("loop"), inputs, outputs)

    def finished(self, metadata: dict[str, str]) -> onnx.ModelProto:
        self._model.graph.node.extend(self._nodes)
        if self.float32_errors is not None:
            metadata = metadata | {"float32_errors": json.dumps(self.float32_errors)}
        helper.set_model_props(self._model, metadata)
        return self._model
