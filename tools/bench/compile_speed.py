#!/usr/bin/env python3
"""Times whole `spate compile` processes: on one file, against slangc, and against the number of kernels.

Every run writes SPIR-V (validated), WGSL and CUDA into an empty folder, unless its row says otherwise.
"""

from __future__ import annotations

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# One tiled matrix product, statement for statement the same in both languages.
SPLASH_KERNEL = """
    NAME: {
        workgroup_size: 16
        workgroup_size_y: 16
        a: shader.buffer(f32)
        b: shader.buffer(f32)
        c: shader.buffer_rw(f32)
        m: shader.uniform(u32)
        n: shader.uniform(u32)
        k: shader.uniform(u32)
        tile_a: shader.workgroup(f32, 256)
        tile_b: shader.workgroup(f32, 256)
        main: fn() {
            let x = local_id().x
            let y = local_id().y
            let row = group_id().y * 16 + y
            let column = group_id().x * 16 + x
            var sum = 0.0
            for tile in 0..(self.k + 15) / 16 {
                let first = tile * 16
                var from_a = 0.0
                var from_b = 0.0
                if row < self.m && first + x < self.k { from_a = self.a[row * self.k + first + x] }
                if column < self.n && first + y < self.k { from_b = self.b[(first + y) * self.n + column] }
                self.tile_a[y * 16 + x] = from_a
                self.tile_b[y * 16 + x] = from_b
                barrier()
                for i in 0..16 { sum += self.tile_a[y * 16 + i] * self.tile_b[i * 16 + x] }
                barrier()
            }
            if row < self.m && column < self.n { self.c[row * self.n + column] = sum / (1.0 + exp(-sum)) }
        }
    }
"""

SLANG_KERNEL = """
struct Sizes { uint m; uint n; uint k; };
StructuredBuffer<float> a;
StructuredBuffer<float> b;
RWStructuredBuffer<float> c;
ConstantBuffer<Sizes> sizes;
groupshared float tile_a[256];
groupshared float tile_b[256];

[shader("compute")]
[numthreads(16, 16, 1)]
void matmul(uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID) {
    uint x = local.x;
    uint y = local.y;
    uint row = group.y * 16 + y;
    uint column = group.x * 16 + x;
    float sum = 0.0;
    for (uint tile = 0; tile < (sizes.k + 15) / 16; ++tile) {
        uint first = tile * 16;
        float from_a = 0.0;
        float from_b = 0.0;
        if (row < sizes.m && first + x < sizes.k) from_a = a[row * sizes.k + first + x];
        if (column < sizes.n && first + y < sizes.k) from_b = b[(first + y) * sizes.n + column];
        tile_a[y * 16 + x] = from_a;
        tile_b[y * 16 + x] = from_b;
        GroupMemoryBarrierWithGroupSync();
        for (uint i = 0; i < 16; ++i) sum += tile_a[y * 16 + i] * tile_b[i * 16 + x];
        GroupMemoryBarrierWithGroupSync();
    }
    if (row < sizes.m && column < sizes.n) c[row * sizes.n + column] = sum / (1.0 + exp(-sum));
}
"""

EXTENSIONS = {"spirv": "spv", "wgsl": "wgsl", "cuda": "cu"}


@dataclass(frozen=True)
class Timing:
    """In milliseconds."""

    median: float
    least: float

    def __str__(self) -> str:
        return f"{self.median:8.1f} ms  (least {self.least:.1f})"


def run_once(command: list[str], targets: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        elapsed = time.perf_counter() - start
        if finished.returncode != 0:
            sys.exit(f"{shlex.join(command)} failed:\n{finished.stderr}")
        for target in targets:
            if not any(Path(folder).glob(f"*.{EXTENSIONS[target]}")):
                sys.exit(f"{shlex.join(command)} wrote no {target}")
    return elapsed * 1000


def measure(command: list[str], targets: list[str], runs: int) -> Timing:
    run_once(command, targets)  # Brings the program into the page cache.
    times = [run_once(command, targets) for _ in range(runs)]
    return Timing(statistics.median(times), min(times))


def time_spate(spate: Path, source: Path, targets: list[str], runs: int) -> Timing:
    return measure([str(spate), "compile", str(source), "--target", ",".join(targets)], targets, runs)


def time_slangc(slangc: Path, source: Path, targets: list[str], runs: int) -> Timing:
    # Without optimisation or validation, which is slangc at its quickest.
    command = [str(slangc), str(source), "-O0"]
    for target in targets:
        command += ["-target", target, "-entry", "matmul", "-o", f"matmul.{EXTENSIONS[target]}"]
    return measure(command, targets, runs)


def write_splash(folder: Path, kernels: int) -> Path:
    path = folder / f"matmul_{kernels}.splash"
    path.write_text("{" + "".join(SPLASH_KERNEL.replace("NAME", f"matmul_{i}") for i in range(kernels)) + "}\n")
    return path


def compare(spate: Path, slangc: Path, folder: Path, runs: int) -> None:
    slang_source = folder / "matmul.slang"
    slang_source.write_text(SLANG_KERNEL)
    for targets in (list(EXTENSIONS), ["spirv"]):
        ours = time_spate(spate, write_splash(folder, 1), targets, runs)
        theirs = time_slangc(slangc, slang_source, targets, runs)
        print(f"\nOne tiled matrix product, to {', '.join(targets)}")
        print(f"  spate   {ours}\n  slangc  {theirs}\n  slangc takes {theirs.median / ours.median:.1f} times as long")


def scale(spate: Path, folder: Path, counts: list[int], runs: int) -> None:
    print("\nCopies of the matrix product in one file; the time is linear where the last column is level")
    previous: tuple[int, float] | None = None
    for count in sorted(set(counts)):
        timing = time_spate(spate, write_splash(folder, count), list(EXTENSIONS), runs)
        step = f"  {(timing.median - previous[1]) / (count - previous[0]):.2f} ms a kernel added" if previous else ""
        print(f"  {count:6}  {timing!s:30}{step}")
        previous = (count, timing.median)


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} doesn't exist")
    return Path(text).resolve()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def main() -> None:
    built = Path(__file__).resolve().parents[2] / "build/bin/spate"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", type=existing_path, help="a Splash file to time")
    parser.add_argument("--spate", type=existing_path, default=str(built), help="an optimised build of the program")
    parser.add_argument("--slangc", type=existing_path, help="the program to compare with")
    parser.add_argument("--runs", type=positive, default=15, help="of each command; the median is reported")
    parser.add_argument("--counts", type=positive, nargs="+", default=[1, 8, 64, 512], help="numbers of kernels")
    arguments = parser.parse_args()

    print(f"Start-up alone\n  spate   {measure([str(arguments.spate), '--version'], [], arguments.runs)}")
    if arguments.source:
        timing = time_spate(arguments.spate, arguments.source, list(EXTENSIONS), arguments.runs)
        print(f"\n{arguments.source.name}, to {', '.join(EXTENSIONS)}\n  spate   {timing}")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.slangc:
            compare(arguments.spate, arguments.slangc, Path(folder), arguments.runs)
        scale(arguments.spate, Path(folder), arguments.counts, arguments.runs)


if __name__ == "__main__":
    main()
