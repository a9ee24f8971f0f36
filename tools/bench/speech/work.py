"""What a row of the table is, and how its two sides are timed."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

PEER_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Wrong(Exception):
    """Our result isn't right, so it gets no time."""


@dataclass(frozen=True)
class Hub:
    """A server whose one model is called m."""

    url: str

    def post(self, path: str, body: bytes, kind: str) -> bytes:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(urllib.request.Request(self.url + path, body, {"Content-Type": kind})) as answer:
                return bytes(answer.read())
        except urllib.error.HTTPError as refusal:
            raise Wrong(json.load(refusal)["error"]["message"]) from None


@contextmanager
def serve(program: Path, model: Path, options: list[str]) -> Iterator[Hub]:
    command = [str(program), "serve", "--port=0", "--max-upload=200MB", f"m={model}", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            said = ""
            for line in process.stderr:
                said += line
                if found := re.match(r"serving on (\S+)", line):
                    yield Hub(found[1])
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


def median_seconds(work: Callable[[], Any], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
