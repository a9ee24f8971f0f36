"""Writes cases for the executor into a folder: NAME.onnx, and NAME.data, an ONNX file whose initialisers are
input_0, ..., and the expected output_0, ...

cases.py nodes FOLDER   ONNX's own node tests
cases.py graphs FOLDER  those of graphs.py, with ONNX Runtime's outputs; and faulty ones, with no data
cases.py random FOLDER  $SPATE_FUZZ_RUNS of random_graphs.py, likewise, named from 0 on
"""

import os
import sys
from pathlib import Path

import onnx
from onnx import helper, numpy_helper


def write_data(path, tensors):
    for name, tensor in tensors.items():
        tensor.name = name
    onnx.save(helper.make_model(helper.make_graph([], "data", [], [], list(tensors.values()))), path, "protobuf")


def write_node_cases(folder):
    # A bundle brings its own, as later wheels have none.
    cases = os.environ.get("SPATE_ONNX_NODE_TESTS") or Path(onnx.__file__).parent / "backend/test/data/node"
    for case in Path(cases).iterdir():
        name = case.name.removeprefix("test_")
        (folder / f"{name}.onnx").symlink_to(case / "model.onnx")
        graph = onnx.load(case / "model.onnx").graph
        if all(port.type.HasField("tensor_type") for port in [*graph.input, *graph.output]):
            files = (case / "test_data_set_0").glob("*.pb")
            write_data(folder / f"{name}.data", {file.stem: onnx.load_tensor(file) for file in files})


def write_with_outputs(folder, cases):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    for name, (model, inputs) in cases.items():
        onnx.save(model, folder / f"{name}.onnx")
        outputs = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"x": inputs})
        arrays = {"input_0": inputs, **{f"output_{i}": output for i, output in enumerate(outputs)}}
        write_data(folder / f"{name}.data", {key: numpy_helper.from_array(array) for key, array in arrays.items()})


def write_random_cases(folder):
    import random_graphs

    write_with_outputs(folder, random_graphs.sound(int(os.environ.get("SPATE_FUZZ_RUNS", "200"))))


def write_graph_cases(folder):
    import graphs

    write_with_outputs(folder, graphs.sound())
    for name, model in graphs.faulty().items():
        onnx.save(model, folder / f"{name}.onnx")


{"nodes": write_node_cases, "graphs": write_graph_cases, "random": write_random_cases}[sys.argv[1]](Path(sys.argv[2]))
