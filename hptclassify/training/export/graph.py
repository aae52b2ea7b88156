"""Derive a member's int8 ONNX graph from its torch network. The graph names its weights and holds none of them."""

import copy
import logging
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from hptclassify.ensemble.runtime.onnx import graph_dtype
from hptclassify.ensemble.runtime.weights import SCALE, Tensors

_CONSTANTS = {"last_axis": np.array([-1]), "step": np.float32(1 / 127), "zero": np.uint8(128), "tiny": np.float32(1e-9)}


def _trace(network: Any, width: int) -> onnx.ModelProto:
    traced = copy.deepcopy(network).double()
    traced.encoder.float()
    traced.forward = traced.from_vectors
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            traced,
            (torch.zeros(2, 5, width),),
            input_names=["vectors"],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC},),
            opset_version=20,
            dynamo=True,
            optimize=False,  # it would fold transposes into the weights, and rename them
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def _quantise_rows(x: str) -> list[onnx.NodeProto]:
    """Scale each token by its own largest value. A scale taken from the batch would let comments affect each other."""
    return [
        helper.make_node("Abs", [x], [f"{x}/abs"]),
        helper.make_node("ReduceMax", [f"{x}/abs", "last_axis"], [f"{x}/largest"]),
        helper.make_node("Add", [f"{x}/largest", "tiny"], [f"{x}/scale"]),
        helper.make_node("Div", [x, f"{x}/scale"], [f"{x}/unit"]),
        helper.make_node("QuantizeLinear", [f"{x}/unit", "step", "zero"], [f"{x}/bytes"]),
    ]


def _multiply(x: str, matrix: str, y: str) -> list[onnx.NodeProto]:
    inputs = [f"{x}/bytes", matrix, "step", matrix + SCALE, "zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", inputs, [f"{y}/unit"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{y}/unit", f"{x}/scale"], [y]),
    ]


def _integer_nodes(graph: onnx.GraphProto, tensors: Tensors) -> list[onnx.NodeProto]:
    """The graph's nodes, with each product by a stored int8 matrix done in integers."""
    nodes, matrices, quantised = [], {}, set()
    for node in graph.node:
        if node.op_type == "Transpose" and node.input[0] + SCALE in tensors:
            matrices[node.output[0]] = node.input[0]
        elif node.op_type == "MatMul" and node.input[1] in matrices:
            x, matrix, y = node.input[0], matrices[node.input[1]], node.output[0]
            nodes += [] if x in quantised else _quantise_rows(x)
            quantised.add(x)
            nodes += _multiply(x, matrix, y)
        else:
            node.ClearField("metadata_props")  # stack traces, with the paths of the machine that trained
            nodes.append(node)
    return nodes


def _placeholder(name: str, tensor: np.ndarray) -> onnx.TensorProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(graph_dtype(name, tensor)))
    proto = onnx.TensorProto(name=name, dims=tensor.shape, data_type=kind, data_location=onnx.TensorProto.EXTERNAL)
    proto.external_data.add(key="location", value="supplied-at-load")
    return proto


def _initializers(values: dict[str, Any]) -> list[onnx.TensorProto]:
    return [numpy_helper.from_array(np.asarray(value), name) for name, value in (values | _CONSTANTS).items()]


def _serialise(graph: onnx.GraphProto) -> bytes:
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def product_graph() -> bytes:
    """One integer product, of float `rows` by an int8 `matrix` and its scale."""
    real, integer = onnx.TensorProto.FLOAT, onnx.TensorProto.INT8
    kinds = {"rows": real, "matrix": integer, "matrix" + SCALE: real, "product": real}
    *inputs, output = (helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items())
    nodes = _quantise_rows("rows") + _multiply("rows", "matrix", "product")
    return _serialise(helper.make_graph(nodes, "product", inputs, [output], _initializers({})))


def int8_graph(network: torch.nn.Module, width: int, tensors: Tensors) -> bytes:
    """The network's `from_vectors`, for word vectors of `width`. Its `encoder` runs in int8, the rest in float64."""
    model = _trace(network, width)
    traced = model.graph
    nodes = _integer_nodes(traced, tensors)
    used = {name for node in nodes for name in node.input}
    buffers = {t.name: numpy_helper.to_array(t) for t in traced.initializer if t.name in used - tensors.keys()}
    initializers = _initializers(buffers) + [_placeholder(name, tensor) for name, tensor in tensors.items()]
    shapes = [value for value in traced.value_info if value.name in used - tensors.keys()]
    for value in (*traced.input, *traced.output, *shapes):
        value.ClearField("metadata_props")
    return _serialise(helper.make_graph(nodes, "member", traced.input, traced.output, initializers, value_info=shapes))
