"""Times a text detector on a drawn page, after checking its result against ONNX Runtime's, which is timed too.

detector.py PROGRAM MODEL.onnx [--backends cuda,vulkan] [--size 960] [--f16 | --f32] [--profile]

PROGRAM is spate-bench-detector. This needs NumPy, Pillow, safetensors and onnxruntime.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image, ImageDraw, ImageFont  # type: ignore[import-not-found, unused-ignore]
from safetensors.numpy import save_file


def drawn_page(size: int) -> Any:
    picture = Image.new("RGB", (size, size), "white")
    for line, top in enumerate(range(20, size - 40, 40)):
        text = f"Line {line}: the river rose four feet overnight, and the ferry stopped"[: 20 + line * 7 % 45]
        ImageDraw.Draw(picture).text((30, top), text, "black", ImageFont.load_default(18 + line % 9))
    return np.ascontiguousarray(np.asarray(picture, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1)


def run_peer(model: Path, provider: str, page: Any) -> Any:
    session = onnxruntime.InferenceSession(model, providers=[provider])
    seconds = []
    for _ in range(6):
        start = time.perf_counter()
        (output,) = session.run(None, {session.get_inputs()[0].name: page})
        seconds.append(time.perf_counter() - start)
    took = statistics.median(seconds[1:]) * 1e3
    print(f"ONNX Runtime, {session.get_providers()[0]}, f32: {took:.3f} ms from the host's memory and back", flush=True)
    return output


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--backends", default="cuda,vulkan")
    parser.add_argument("--size", type=int, default=960)
    options, passed_on = parser.parse_known_args()

    page = drawn_page(options.size)
    output = run_peer(options.model, "CPUExecutionProvider", page)
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        run_peer(options.model, "CUDAExecutionProvider", page)
    with tempfile.TemporaryDirectory() as folder:
        save_file({"input": page, "output": output}, f"{folder}/model.safetensors")
        commands = [[options.program, options.model, folder, one, *passed_on] for one in options.backends.split(",")]
        return max(abs(subprocess.run(command, check=False).returncode) for command in commands)


if __name__ == "__main__":
    sys.exit(main())
