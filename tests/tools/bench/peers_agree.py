"""Checks the peers against the cases that spate-bench-kernels lists, without a GPU. Prints a table of made-up times."""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from tools.bench.peers.cases import GOALS, Case, Result
from tools.bench.peers.operations import OPERATIONS, peers_of
from tools.bench.peers.table import format_table

listed = [Case.parse(line) for line in subprocess.check_output([sys.argv[1], "--list"], text=True).splitlines()]
for goal in GOALS:
    assert any(case.covers(goal.case) for case in listed), f"no benchmark has {goal.case}"
assert set(OPERATIONS) <= {case.benchmark for case in listed}
for case in listed:
    # A peer refuses a size that it doesn't know. Tensors on this device hold nothing.
    list(peers_of(case, "meta", None))

case = GOALS[0].case
times = {"cuda": 200e-6, "vulkan": 400e-6, "cuBLAS": 180e-6, "cuBLAS in a graph": 179e-6}
print(format_table([case], [Result(case, *item) for item in times.items()], ["cuda", "vulkan", "webgpu"]))
