"""Kokoro's ONNX file without its large tensors, which is small enough to carry, and a random model made from that.

python3 -m tools.bench.speech.outline KOKORO_FOLDER OUTLINE_FOLDER
"""

from __future__ import annotations

import json
import math
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx

FRAMES_EACH = 3  # Of every phoneme, so that both sides make speech of the same length.
DURATION_BINS = 50
DURATION_BIAS = math.log(FRAMES_EACH / (DURATION_BINS - FRAMES_EACH))
# The angles of the source's faint bins are mostly rounding, which a trained vocoder ignores and a random one doesn't.
WITHOUT_ANGLES = np.repeat(np.array([[1], [0]], np.float32), 11, 0)
# By node: one of its inputs, a scale and an offset. They fix the durations, give a voice's pitch, and prevent clipping.
ADJUSTED: dict[str, tuple[int, Any, float]] = {
    "/encoder/predictor/duration_proj/linear_layer/MatMul": (1, 0, 0),
    "/encoder/predictor/duration_proj/linear_layer/Add": (0, 0, DURATION_BIAS),
    "/encoder/F0_proj/Conv": (2, 0, 200),
    "/decoder/decoder/generator/conv_post/Conv": (1, 0.1, 0),
    "/decoder/decoder/generator/noise_convs.0/Conv": (1, WITHOUT_ANGLES, 0),
    "/decoder/decoder/generator/noise_convs.1/Conv": (1, WITHOUT_ANGLES, 0),
}
LARGEST_KEPT = 1 << 12
SETTINGS = ["config.json", "tokenizer.json"]


def _save(model: onnx.ModelProto, source: Path, target: Path) -> None:
    (target / "onnx").mkdir(parents=True)
    onnx.save(model, target / "onnx/model.onnx")
    for name in SETTINGS:
        shutil.copyfile(source / name, target / name)


def save_outline(kokoro: Path, outline: Path) -> None:
    """A large tensor keeps only the deviation of its numbers."""
    model = onnx.load(kokoro / "onnx/model.onnx")
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and math.prod(tensor.dims) > LARGEST_KEPT:
            tensor.doc_string = json.dumps({"deviation": float(onnx.numpy_helper.to_array(tensor).std())})
            tensor.ClearField("raw_data")
    _save(model, kokoro, outline)


def save_random(outline: Path, target: Path) -> None:
    random = np.random.default_rng(1)
    model = onnx.load(outline / "onnx/model.onnx")
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for tensor in tensors.values():
        if tensor.doc_string:
            numbers = random.standard_normal(tensor.dims, np.float32) * json.loads(tensor.doc_string)["deviation"]
            tensor.raw_data = numbers.tobytes()
    for node in model.graph.node:
        if node.name in ADJUSTED:
            index, scale, offset = ADJUSTED[node.name]
            tensor = tensors[node.input[index]]
            tensor.raw_data = (onnx.numpy_helper.to_array(tensor) * scale + offset).tobytes()
    _save(model, outline, target)
    (target / "voices").mkdir()
    (0.1 * random.standard_normal((510, 256), np.float32)).tofile(target / "voices/af_heart.bin")


if __name__ == "__main__":
    save_outline(Path(sys.argv[1]), Path(sys.argv[2]))
