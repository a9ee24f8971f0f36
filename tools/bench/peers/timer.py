"""The method of runtime/measure/timer.cpp: warm up, then the median of device timestamps with the caches flushed."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

import torch

Work = Callable[[], object]

WARM_UPS = 2
LEAST_RUNS = 5
MOST_RUNS = 50
SECONDS = 0.02
FLUSH_BYTES = 256 << 20


class Timer:
    def __init__(self) -> None:
        self._flush = torch.empty(FLUSH_BYTES // 4, dtype=torch.int32, device="cuda")
        self._start = torch.cuda.Event(enable_timing=True)
        self._end = torch.cuda.Event(enable_timing=True)

    def time(self, work: Work) -> float:
        for _ in range(WARM_UPS):
            work()
        torch.cuda.synchronize()
        times: list[float] = []
        deadline = time.perf_counter() + SECONDS
        while len(times) < LEAST_RUNS or (len(times) < MOST_RUNS and time.perf_counter() < deadline):
            # The work is queued while the flush keeps the device busy.
            self._flush.zero_()
            self._start.record()
            work()
            self._end.record()
            self._end.synchronize()
            times.append(self._start.elapsed_time(self._end) / 1e3)
        return statistics.median(times)

    def time_as_graph(self, work: Work) -> float:
        """Without the gaps that the host leaves between launches, as a recording runs."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            work()
        return self.time(graph.replay)
