"""Shows a hub sharing a GPU: while a chat is in use, this process takes the memory.

    share_memory.py SPATE_HUB MODEL [OPTION OF serve...]

It needs PyTorch with CUDA, and a GPU on which nothing else comes or goes.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

MIB = 1 << 20
# Making one takes 20 ms, which would count as the hub's.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Goals(NamedTuple):
    yield_seconds: float = 0.25
    prompt_tokens: int = 4096  # Of one that is going in when the yield comes.


class Rival(Protocol):
    """The other program."""

    def free(self) -> int: ...
    def take(self, size: int) -> None: ...
    def release(self) -> None: ...


class CudaRival:
    def __init__(self) -> None:
        import torch

        self.torch = torch
        self.held: list[Any] = []
        self.free()  # Its own context is then there before anything is counted.

    def free(self) -> int:
        return int(self.torch.cuda.mem_get_info()[0])

    def take(self, size: int) -> None:
        self.held.append(self.torch.empty(size, dtype=self.torch.uint8, device="cuda"))

    def release(self) -> None:
        self.held.clear()
        self.torch.cuda.empty_cache()


class Hub:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stderr
        for line in process.stderr:
            if found := re.match(r"serving on (\S+) (.*)", line):
                self.url = found[1]
                print(found[2])
                return
        raise SystemExit(f"the hub didn't start: {line}")

    def call(self, path: str, body: dict[str, Any] | None = None) -> Any:
        try:
            return json.load(DIRECT.open(self.url + path, None if body is None else json.dumps(body).encode()))
        except urllib.error.HTTPError as refusal:
            return json.load(refusal)

    def model(self) -> Any:
        return self.call("/hub/models")["models"]["chat"][0]

    def chat(self) -> str:
        """Gives the reply, or the error's code."""
        answer = self.call("/v1/completions", {"model": "m", "prompt": "Hello", "max_tokens": 64, "temperature": 0})
        return str(answer["error"]["code"] if "error" in answer else answer["choices"][0]["text"])


def _seconds_until(condition: Callable[[], bool]) -> float:
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > 120:
            raise SystemExit("the hub didn't do what was awaited")
        time.sleep(0.01)
    return time.monotonic() - start


def _squeeze(hub: Hub, rival: Rival, reserve: int, goals: Goals) -> bool:
    """Gives whether the yield was met in time, and the hub took nothing while the reserve wasn't free."""
    model = hub.model()
    spare = model["memory"]["kv_cache"]
    long = {"model": "m", "prompt": [7] * goals.prompt_tokens, "max_tokens": 1}
    threading.Thread(target=hub.call, args=("/v1/completions", long), daemon=True).start()
    time.sleep(0.03)
    start = time.monotonic()
    answer = hub.call("/hub/yield", {"bytes": spare // 2})
    took = time.monotonic() - start
    print(f"asked for {spare // 2 // MIB} MiB: {answer['released'] // MIB} MiB in {1e3 * took:.0f} ms")

    rival.take(rival.free() - reserve + min(spare // 8, reserve // 2))
    seconds = _seconds_until(lambda: rival.free() >= reserve)
    context = f"{hub.model()['context']} of {model['context']}"
    print(f"a little into the reserve: free again after {seconds:.1f} s, with the context at {context}")

    grew = 0
    start = time.monotonic()
    while (before := hub.model())["state"] == "loaded" and time.monotonic() - start < 120:
        if (more := rival.free() - reserve // 2) > 16 * MIB:
            rival.take(more)
        grew += max(hub.model()["bytes"] - before["bytes"], 0)
    seconds = time.monotonic() - start
    print(f"taking all that it gives: {before['state']} after {seconds:.1f} s; meanwhile it took {grew // MIB} MiB")
    return bool(answer["met"] and took <= goals.yield_seconds and before["state"] == "unloaded" and grew < MIB)


def show(hub: Hub, rival: Rival, free_before: int, goals: Goals) -> bool:
    expected = hub.chat()
    device = hub.call("/hub/models")["device"]
    by_driver = free_before - rival.free()
    error = device["hub"] / by_driver - 1
    print(f"the split adds up to {device['hub'] // MIB} MiB, and the driver says {by_driver // MIB} MiB: {error:+.1%}")
    context = hub.model()["context"]

    replies: Counter[str] = Counter()
    done = threading.Event()

    def keep_chatting() -> None:
        while not done.wait(0.01):
            replies[hub.chat()] += 1

    chatting = threading.Thread(target=keep_chatting, daemon=True)
    chatting.start()
    yielded = _squeeze(hub, rival, device["reserve"], goals)
    rival.release()
    seconds = _seconds_until(lambda: hub.model()["context"] >= context)
    print(f"after the memory is free: the whole context again in {seconds:.1f} s")
    done.set()
    chatting.join()
    right, refused = replies.pop(expected, 0), replies.pop("out_of_memory", 0)
    print(f"replies: {right} right, {refused} refused for lack of memory, {sum(replies.values())} others")
    return yielded and abs(error) <= 0.05 and right > 0 and not replies


def run(
    program: str, model: str, options: list[str], rival: Rival, goals: Goals, env: dict[str, str] | None = None
) -> bool:
    free_before = rival.free()
    command = [program, "serve", "--port=0", f"m={model}", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            return show(Hub(process), rival, free_before, goals)
        finally:
            process.terminate()
            print(process.communicate()[1], file=sys.stderr)


if __name__ == "__main__":
    sys.exit(0 if run(sys.argv[1], sys.argv[2], sys.argv[3:], CudaRival(), Goals()) else 1)
