"""Times the library's operations and their peers on one NVIDIA GPU, and prints our speed over theirs."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .cases import GOALS, Case, Result
from .table import format_table


def choose_cases(listed: list[Case], names: list[str], all_shapes: bool) -> list[Case]:
    """The goals' cases, spelt as the benchmarks spell them, and then maybe the others."""
    cases = [goal.case_among(listed) for goal in GOALS]
    if all_shapes:
        cases += [case for case in listed if case not in cases]
    return [case for case in cases if not names or case.benchmark in names]


def time_ours(command: list[str]) -> Iterator[Result]:
    for line in subprocess.run(
        [*command, "--json"], stdout=subprocess.PIPE, text=True, check=False
    ).stdout.splitlines():
        item = json.loads(line)
        case = Case(item["benchmark"], item["dtype"], item["shape"])
        yield Result(case, item["runner"], item.get("seconds", 0), item.get("error", ""))


def note(result: Result) -> Result:
    outcome = result.error or f"{result.seconds * 1e6:.1f} µs"
    print(f"{result.case} by {result.runner}: {outcome}", file=sys.stderr, flush=True)
    return result


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python3 -m tools.bench.peers", description=__doc__)
    parser.add_argument("names", nargs="*", help="only these benchmarks")
    parser.add_argument("--program", default="build/bin/spate-bench-kernels", help="default: %(default)s")
    parser.add_argument("--backends", default="cuda,vulkan", help="default: %(default)s")
    parser.add_argument("--all-shapes", action="store_true", help="also the cases that have no goal")
    parser.add_argument("--kokoro", type=Path, metavar="FILE", help="Makepad's kokoro.cu, the peer of exact mode")
    options = parser.parse_args()
    backends = options.backends.split(",")
    if options.kokoro and not options.kokoro.is_file():
        parser.error(f"--kokoro: there is no file {options.kokoro}")

    listing = subprocess.run([options.program, "--list"], stdout=subprocess.PIPE, text=True, check=True).stdout
    listed = [Case.parse(line) for line in listing.splitlines()]
    if unknown := set(options.names) - {case.benchmark for case in listed}:
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    cases = choose_cases(listed, options.names, options.all_shapes)
    known = {(case.benchmark, case.dtype) for case in listed}
    selection = [f"--case={case}" for case in cases if (case.benchmark, case.dtype) in known]
    # A process for each back end, so that a fault on one leaves the others' results.
    commands = [[options.program, f"--backend={backend}", *selection] for backend in backends]

    # Our kernels compile while PyTorch loads.
    preparing = [subprocess.Popen([*command, "--prepare"], stdout=subprocess.DEVNULL) for command in commands]
    try:
        import torch

        from .operations import time_peers
    finally:
        for process in preparing:
            process.wait()
    if not torch.cuda.is_available():
        sys.exit("peers: error: PyTorch finds no CUDA device")
    # While a CUDA context lives, the clocks stay up. Under Vulkan alone they fall between short runs.
    torch.zeros(1, device="cuda")

    results = [note(result) for command in commands for result in time_ours(command)]
    complete = len(results) == len(cases) * len(backends)
    results += map(note, time_peers(cases, options.kokoro))
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n\n{format_table(cases, results, backends)}")
    return complete and not any(result.error for result in results)


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except (ImportError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"peers: error: {error}")
