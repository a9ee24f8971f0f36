"""Fills a folder with small ONNX files that aren't Kokoro, each in its own way."""

import sys
from pathlib import Path

import onnx
from onnx import TensorProto, helper


def save(name: str, *tensors: TensorProto, node: str = "/encoder/bert/embeddings/word_embeddings/Gather") -> None:
    nodes = [helper.make_node("Gather", ["words", "ids"], ["rows"], node, axis=1)]
    onnx.save(helper.make_model(helper.make_graph(nodes, name, [], [], tensors)), Path(sys.argv[1]) / f"{name}.onnx")


def words(kind: int, rows: int = 178) -> TensorProto:
    return helper.make_tensor("words", kind, [rows, 128], [1] * (rows * 128))


save("other", words(TensorProto.FLOAT), node="lookup")
save("halves", words(TensorProto.FLOAT16))
save("quantised", words(TensorProto.INT8))
save("smaller", words(TensorProto.FLOAT, 100))
save("twice", words(TensorProto.FLOAT), words(TensorProto.FLOAT))
save("hollow", TensorProto(name="words", data_type=TensorProto.FLOAT, dims=[178, 128], raw_data=b"1234"))
save("vast", TensorProto(name="words", data_type=TensorProto.FLOAT, dims=[1 << 62, 4]))
save("outside", TensorProto(name="words", data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL))
