"""Compares kokoro.cu as Spate compiles it with NVIDIA's build of it: the bits first, then the time."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from .kokoro import NVCC, Kokoro
from .timer import Timer

MICROSECONDS = {"ns": 1e-3, "µs": 1.0, "ms": 1e3, "s": 1e6}


@dataclass
class Work:
    kernel: str
    groups: int
    buffers: dict[str, torch.Tensor]  # The last is the result.
    numbers: dict[str, int]
    peer: Callable[[], None]


def _works(kokoro: Kokoro) -> Iterator[Work]:
    conv, x, y = torch.nn.Conv1d(128, 128, 7, padding=3), torch.randn(128, 48000), torch.zeros(128, 48000)
    sizes = {"in_ch": 128, "time": 48000, "out_ch": 128, "kernel": 7, "out_time": 48000}
    yield Work(
        "mkko_conv1d_kernel",
        4 * 750,
        {"x": x, "w": conv.weight, "bias": conv.bias, "y": y},
        {**sizes, "pad": 3, "stride": 1, "dilation": 1},
        lambda: kokoro.conv1d(x, conv, y),
    )
    lstm, inputs, gates = torch.nn.LSTM(640, 256), torch.randn(400, 640), torch.zeros(400, 1024)
    yield Work(
        "mkko_lstm_input_kernel",
        7 * 16,
        {"x": inputs, "w": lstm.weight_ih_l0, "bias_ih": lstm.bias_ih_l0, "bias_hh": lstm.bias_hh_l0, "gates": gates},
        {"time": 400, "input": 640, "gate_count": 1024},
        lambda: kokoro.lstm_input(inputs, lstm, gates),
    )


def _compare(work: Work, options: argparse.Namespace, folder: Path) -> bool:
    for name, tensor in work.buffers.items():
        np.save(folder / name, tensor.cpu().numpy())
    peer = Timer().time(work.peer) * 1e6
    result, expected = list(work.buffers.items())[-1]
    launch = [options.kernels, work.kernel, f"--groups={work.groups}"]
    launch += [f"{name}={folder / name}.npy" for name in work.buffers]
    launch += [f"{name}={number}" for name, number in work.numbers.items()]

    agree = True
    for backend in options.backends.split(","):
        arguments = [*launch, f"--backend={backend}"]
        subprocess.run([options.program, "run", *arguments, "--save", f"{result}={folder}/ours.npy"], check=True)
        if np.load(folder / "ours.npy").tobytes() != expected.cpu().numpy().tobytes():
            print(f"{work.kernel} on {backend}: the bits DIFFER")
            agree = False
            continue
        report = subprocess.run([options.program, "bench", *arguments], stdout=subprocess.PIPE, text=True, check=True)
        number, unit = re.findall(r"time +([\d.]+) (\S+)", report.stdout)[0]
        ours = float(number) * MICROSECONDS[unit]
        print(f"{work.kernel} on {backend}: the same bits; {ours:.1f} µs against {peer:.1f}, {peer / ours:.2f}")
    return agree


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", required=True, help="spate")
    parser.add_argument("--kokoro", type=Path, required=True, help="kokoro.cu")
    parser.add_argument("--kernels", required=True, help="the same file, or a package of it")
    parser.add_argument("--backends", default="cuda,vulkan,webgpu")
    options = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}; the peer is compiled by {'nvcc' if NVCC else 'NVRTC'}")
    torch.zeros(1, device="cuda")
    with torch.no_grad(), torch.device("cuda"), tempfile.TemporaryDirectory() as folder:
        results = [_compare(work, options, Path(folder)) for work in _works(Kokoro(options.kokoro))]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
