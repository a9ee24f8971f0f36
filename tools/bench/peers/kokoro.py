"""Launches the kernels of Makepad's kokoro.cu, compiled by nvcc, or where there is none by NVRTC."""

from __future__ import annotations

import ctypes
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
from cuda.bindings import driver, nvrtc

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


def _checked(reply: tuple[Any, ...]) -> Any:
    if int(reply[0]) != 0:
        raise RuntimeError(f"CUDA answered {reply[0]!r}")
    return reply[-1]


def compile_kernels(path: Path, architecture: str) -> bytes:
    """NVRTC takes no headers and no host code, which is all that follows the kernels."""
    kernels = path.read_text().partition('extern "C" cudaError_t')[0]
    source = re.sub(r"#include.*", "", kernels).replace("static __global__", 'extern "C" __global__')
    if NVCC:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kokoro.cu").write_text(source)
            subprocess.run([NVCC, "-cubin", f"-arch={architecture}", "kokoro.cu"], cwd=folder, check=True)
            return Path(folder, "kokoro.cubin").read_bytes()
    program = _checked(nvrtc.nvrtcCreateProgram(source.encode(), path.name.encode(), 0, [], []))
    _checked(nvrtc.nvrtcCompileProgram(program, 1, [f"--gpu-architecture={architecture}".encode()]))
    cubin = bytes(_checked(nvrtc.nvrtcGetCUBINSize(program)))
    _checked(nvrtc.nvrtcGetCUBIN(program, cubin))
    return cubin


def _tiles(size: int, tile: int) -> int:
    return -(-size // tile)


class Kokoro:
    def __init__(self, path: Path) -> None:
        major, minor = torch.cuda.get_device_capability()
        self._module = _checked(driver.cuModuleLoadData(compile_kernels(path, f"sm_{major}{minor}")))
        names = ("conv1d", "lstm_input", "lstm_step")
        self._kernels = {
            name: _checked(driver.cuModuleGetFunction(self._module, f"mkko_{name}_kernel".encode())) for name in names
        }

    def _launch(self, name: str, blocks: int, block: tuple[int, int], pointers: list[int], numbers: list[int]) -> None:
        types = (*[ctypes.c_void_p] * len(pointers), *[ctypes.c_int] * len(numbers))
        stream = driver.CUstream(torch.cuda.current_stream().cuda_stream)
        arguments = ((*pointers, *numbers), types)
        _checked(driver.cuLaunchKernel(self._kernels[name], blocks, 1, 1, *block, 1, 0, stream, arguments, 0))

    def conv1d(self, x: torch.Tensor, layer: torch.nn.Conv1d, y: torch.Tensor) -> None:
        (inputs, steps), (outputs, out_steps) = x.shape, y.shape
        pointers = [tensor.data_ptr() for tensor in (x, layer.weight, layer.bias, y)]
        numbers = [
            inputs,
            steps,
            outputs,
            *layer.kernel_size,
            out_steps,
            *layer.padding,
            *layer.stride,
            *layer.dilation,
        ]
        self._launch("conv1d", _tiles(outputs, 32) * _tiles(out_steps, 64), (16, 8), pointers, numbers)

    def lstm_input(self, x: torch.Tensor, layer: torch.nn.LSTM, gates: torch.Tensor) -> None:
        (steps, inputs), hidden = x.shape, layer.hidden_size
        pointers = [tensor.data_ptr() for tensor in (x, layer.weight_ih_l0, layer.bias_ih_l0, layer.bias_hh_l0, gates)]
        blocks = _tiles(steps, 64) * _tiles(4 * hidden, 64)
        self._launch("lstm_input", blocks, (16, 16), pointers, [steps, inputs, 4 * hidden])

    def lstm(self, x: torch.Tensor, layer: torch.nn.LSTM, y: torch.Tensor) -> None:
        steps, hidden = len(x), layer.hidden_size
        gates, cells = x.new_empty(steps, 4 * hidden), x.new_empty(hidden)
        self.lstm_input(x, layer, gates)
        weights, first_gates, first_row, previous = layer.weight_hh_l0.data_ptr(), gates.data_ptr(), y.data_ptr(), 0
        row_bytes = hidden * y.element_size()
        for step in range(steps):
            row = first_row + step * row_bytes
            pointers = [first_gates + 4 * step * row_bytes, weights, previous, cells.data_ptr(), row]
            self._launch("lstm_step", _tiles(hidden, 4), (128, 1), pointers, [hidden])
            previous = row
