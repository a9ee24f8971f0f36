"""Prints a table of our speed over the peers'. Our side is a whole request to a server, and is checked first."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers

from . import listening, speaking
from .work import Work, Wrong, median_seconds, our_seconds, serve

MODELS = ["kokoro", "whisper", "parakeet"]


def _works(model: str, folder: Path, options: argparse.Namespace) -> Iterator[Work]:
    if model == "kokoro":
        return speaking.kokoro(folder, options.kokoro, options.small)
    return (listening.whisper if model == "whisper" else listening.parakeet)(folder, options.small)


def _fastest_peer(work: Work, runs: int) -> tuple[float, str]:
    for peer in work.peers.values():
        peer()
    fastest = min((median_seconds(peer, runs), name) for name, peer in work.peers.items())
    torch.cuda.empty_cache()
    return fastest


def _cell(work: Work, backend: str, peer_seconds: float, options: argparse.Namespace) -> str:
    chosen = [f"--precision={options.precision}"] if options.precision else []
    with serve(options.program, work.model, [f"--backend={backend}", *chosen]) as hub:
        print(f"{work.name} on {backend}: {work.check(work.ours(hub))}", file=sys.stderr)
        seconds, whole = our_seconds(work, hub, options.runs)
    ratio, goal = peer_seconds / seconds, work.goals.get(backend)
    verdict = "" if goal is None else f", {'meets' if ratio >= goal else 'misses'} {goal}"
    if work.upload_apart:
        verdict += f"; with the upload {peer_seconds / whole:.2f} ({1e3 * whole:,.1f} ms)"
    return f"**{ratio:.2f}** ({1e3 * seconds:,.1f} ms){verdict}"


def _print_row(work: Work, options: argparse.Namespace) -> bool:
    peer_seconds, peer = _fastest_peer(work, options.runs)
    cells, right = [work.name, peer, f"{1e3 * peer_seconds:,.1f}"], True
    for backend in options.backends:
        try:
            cells.append(_cell(work, backend, peer_seconds, options))
        except Wrong as wrong:
            cells.append(f"wrong: {wrong}")
            right = False
    print(f"| {' | '.join(cells)} |", flush=True)
    return right


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python3 -m tools.bench.speech", description=__doc__)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(MODELS)} (default: all)")
    parser.add_argument("--program", type=Path, default=Path("build/bin/spate-hub"))
    parser.add_argument("--backends", type=lambda text: text.split(","), default="cuda,vulkan")
    parser.add_argument("--kokoro", type=Path, help="the folder that tools.bench.speech.outline wrote")
    parser.add_argument("--precision", choices=["f16", "f32"])
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--small", action="store_true", help="small models and short sounds, to try without a GPU")
    options = parser.parse_args()
    models = options.models or MODELS
    if not set(models) <= set(MODELS):
        parser.error(f"the models are {', '.join(MODELS)}")
    if "kokoro" in models and not options.kokoro:
        parser.error("Kokoro needs --kokoro")

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    print(f"| Work | Peer | Peer's ms | {' | '.join(options.backends)} |\n|{'---|' * (3 + len(options.backends))}")
    right = True
    for model in models:
        torch.manual_seed(1)
        with tempfile.TemporaryDirectory() as folder:
            for work in _works(model, Path(folder), options):
                right &= _print_row(work, options)
    return right


sys.exit(0 if main() else 1)
