"""Runs GGUF files on the hub and on llama.cpp, and prints the rates, their ratios, and each one's peak of GPU memory.

    beside_llama.py SPATE_HUB BACKEND LLAMA_BIN MODEL.gguf...

LLAMA_BIN holds llama-bench and llama-batched-bench, built for that back end. The files are random_model.py's.
"""

from __future__ import annotations

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS = ["decode", "after 4,096", "16 streams", "prefill"]
# With the template, about 4,096 tokens of random_model.py's models, which never end a reply.
LONG_PROMPT = "7" * 4087


def _memory_in_use() -> int:
    if not shutil.which("nvidia-smi"):
        return 0
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query, text=True).split()[0])


def _output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed: {done.stderr[-2000:]}")
    return done.stdout


def _peak_mib(*command: str | Path, must_say: str = "") -> int:
    """Apart from the timings, which asking the driver would disturb."""
    before = peak = _memory_in_use()
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log) as process:
        while process.poll() is None:
            peak = max(peak, _memory_in_use())
            time.sleep(0.01)
        log.seek(0)
        said = log.read().decode(errors="replace")
    if process.returncode != 0 or not re.search(must_say, said):
        raise SystemExit(f"{command[0]} didn't do the work whose memory is compared: {said[-2000:]}")
    return peak - before


def _first_token_seconds(hub: str, backend: str, model: str) -> float:
    command = [hub, "chat", model, "Hello", f"--backend={backend}", "--max-tokens=1"]
    _output(*command)  # Warms the caches.
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        process.stdout.read(1)
        return time.monotonic() - start


def _theirs(folder: Path, model: str) -> list[float]:
    def medians(*sizes: str) -> list[float]:
        results = json.loads(_output(folder / "llama-bench", "-m", model, "-fa", "1", "-o", "json", *sizes))
        return [statistics.median(result["samples_ts"]) for result in results]

    batches = ["-fa", "on", "-ngl", "99", "-c", "8192", "-npp", "128", "-ntg", "128", "-npl", "16,16"]
    table = _output(folder / "llama-batched-bench", "-m", model, *batches)
    # The second pass is warm; its eighth column is the rate of decoding.
    streams = float([line for line in table.splitlines() if line.startswith("|")][-1].split("|")[8])
    prefill, decode = medians("-p", "512", "-n", "128")
    return [decode, *medians("-p", "0", "-n", "128", "-d", "4096", "-r", "3"), streams, prefill]


def main(hub: str, backend: str, llama: str, *models: str) -> None:
    ratios = []
    for model in models:
        bench = [hub, "bench", model, f"--backend={backend}"]
        ours = [float(rate) for rate in re.findall(r"([\d.]+) tokens/s", _output(*bench))]
        theirs = _theirs(Path(llama), model)
        ratios.append([own / other for own, other in zip(ours, theirs)])
        print(model)
        for column, own, other in zip(COLUMNS, ours, theirs):
            print(f"  {column:12} {own:10.0f} {other:10.0f} tokens/s {own / other:6.2f}x")
        chat = [hub, "chat", model, LONG_PROMPT, f"--backend={backend}", "--max-tokens=128", "--verbose"]
        own_peak = _peak_mib(*chat, must_say=r"tokens: 409\d in the prompt, .* 128 in the reply")
        other_peak = _peak_mib(Path(llama) / "llama-bench", "-m", model, "-fa", "1", "-p", "0", "-d", "4096", "-r", "1")
        print(f"  {'memory':12} {own_peak:10} {other_peak:10} MiB, with 4,224 tokens")
        print(f"  first token after {_first_token_seconds(hub, backend, model):.2f} s", flush=True)
    for column, own_ratios in zip(COLUMNS, zip(*ratios)):
        print(f"geometric mean, {column}: {statistics.geometric_mean(own_ratios):.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
