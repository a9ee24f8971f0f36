"""What a row of the table is, and how its two sides are timed."""

from __future__ import annotations

import http.client
import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

PEER_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Wrong(Exception):
    """Our result isn't right, so it gets no time."""


@dataclass
class Hub:
    """A server whose one model is called m."""

    port: int
    uploaded_at: float = 0  # When the last request's last byte had gone, by time.perf_counter.

    def post(self, path: str, body: bytes, kind: str) -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", path, body, {"Content-Type": kind})
            self.uploaded_at = time.perf_counter()
            answer = connection.getresponse()
            if answer.status != 200:
                raise Wrong(json.load(answer)["error"]["message"])
            return answer.read()


@contextmanager
def serve(program: Path, model: Path, options: list[str]) -> Iterator[Hub]:
    command = [str(program), "serve", "--port=0", "--max-upload=200MB", f"m={model}", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            said = ""
            for line in process.stderr:
                said += line
                if found := re.match(r"serving on \S+:(\d+)", line):
                    yield Hub(int(found[1]))
                    return
            raise SystemExit(f"the hub didn't start: {said}")
        finally:
            process.terminate()
            process.communicate()


@dataclass(frozen=True)
class Work:
    name: str
    model: Path
    goals: dict[str, float]  # Our speed over the peer's, by back end.
    ours: Callable[[Hub], bytes]
    check: Callable[[bytes], str]  # Raises Wrong, or says how near the result is.
    peers: dict[str, Callable[[], Any]]  # The fastest of them counts. Each leaves its result on the host.
    # The peer starts with its samples in memory. A long upload would swamp the comparison, so it is timed apart.
    upload_apart: bool = False


def median_seconds(work: Callable[[], Any], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def our_seconds(work: Work, hub: Hub, runs: int) -> tuple[float, float]:
    """The medians of what is compared with the peer, and of the whole request."""
    compared, whole = [], []
    for _ in range(runs):
        start = time.perf_counter()
        work.ours(hub)
        end = time.perf_counter()
        whole.append(end - start)
        compared.append(end - (hub.uploaded_at if work.upload_apart else start))
    return statistics.median(compared), statistics.median(whole)
