"""A detector and a recogniser of one layer each, for what needs no real model."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save(path, nodes, output, constants, **metadata):
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 3, "h", "w"])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, output)
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    model = helper.make_model(helper.make_graph(nodes, "made", [x], [y], tensors))
    helper.set_model_props(model, metadata)
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path)
    return path


def ink_detector(path, last="Sigmoid", stride=1):
    """Whatever is dark is text."""
    nodes = [helper.make_node("Conv", ["x", "w"], ["a"], strides=[stride] * 2), helper.make_node(last, ["a"], ["y"])]
    return save(path, nodes, ["n", 1, "h", "w"], {"w": np.full((1, 3, 1, 1), -4, "f4")})


def square_detector(path):
    """It can be run only on squares."""
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["a"]),
        helper.make_node("Transpose", ["a"], ["b"], perm=[0, 1, 3, 2]),
        helper.make_node("Min", ["a", "b"], ["y"]),
    ]
    return save(path, nodes, ["n", 1, "h", "w"], {"w": np.full((1, 3, 1, 1), -4, "f4")})


def reciting_recognizer(path, classes, picks, **metadata):
    """It gives those classes, whatever the line."""
    nodes = [
        helper.make_node("ReduceMean", ["x", "axes"], ["a"]),
        helper.make_node("Reshape", ["a", "shape"], ["b"]),
        helper.make_node("Add", ["b", "logits"], ["c"]),
        helper.make_node("Softmax", ["c"], ["y"]),
    ]
    constants = {
        "axes": np.array([1, 2, 3]),
        "shape": np.array([-1, 1, 1]),
        "logits": 20 * np.eye(classes, dtype="f4")[picks],
    }
    return save(path, nodes, ["n", len(picks), classes], constants, **metadata)
