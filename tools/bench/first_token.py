"""Times the first token after a full-size picture, on the hub and on `transformers` in f16.

    first_token.py SPATE_HUB [--backends cuda,vulkan] [--tiny] [--runs N]

The model has SmolVLM-256M's shape and random weights. Each side starts from a JPEG's bytes, so decoding and resizing
count, and for the hub HTTP too. Every run has a new picture, so nothing is cached. Before any timing, the hub's log
probabilities are checked against those of `transformers` in f32.
"""

from __future__ import annotations

import argparse
import base64
import contextlib
import http.client
import io
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image  # type: ignore[import-not-found, unused-ignore]
from random_vision_model import SMOLVLM, TINY, load_processor, picture, save_idefics3

QUESTION = "What is in this picture?"
TOLERANCE = 1e-2
WARM_UPS = 2
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def _jpeg(side: int, seed: int) -> bytes:
    """A square has the most tiles."""
    file = io.BytesIO()
    picture(side, side, seed).save(file, "JPEG", quality=85)
    return file.getvalue()


def _median_ms(work: Callable[[Any], object], inputs: list[Any]) -> float:
    times = []
    for one in inputs:
        start = time.perf_counter()
        work(one)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARM_UPS:])


class Peer:
    def __init__(self, folder: Path, dtype: torch.dtype) -> None:
        self.processor = load_processor(folder)
        self.model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype).to(DEVICE)

    def prepare(self, jpeg: bytes) -> Any:
        parts = [{"type": "image"}, {"type": "text", "text": QUESTION}]
        text = self.processor.apply_chat_template([{"role": "user", "content": parts}], add_generation_prompt=True)
        return self.processor(text=text, images=[Image.open(io.BytesIO(jpeg))], return_tensors="pt").to(DEVICE)

    def logits(self, inputs: Any) -> torch.Tensor:
        """It waits for the device."""
        return self.model(**inputs, logits_to_keep=1).logits[0, -1].float().cpu()


@contextlib.contextmanager
def _hub(program: str, folder: Path, backend: str) -> Iterator[http.client.HTTPConnection]:
    log = folder / f"{backend}.log"
    command = [program, "serve", f"m={folder}", "--port=0", f"--backend={backend}", "--precision=f16"]
    env = {**os.environ, "XDG_CONFIG_HOME": str(folder)}  # Keeps the user's own settings out.
    with log.open("w") as errors, subprocess.Popen(command, env=env, stderr=errors) as process:
        try:
            while not (found := re.search(r"serving on \S+:(\d+)", log.read_text())):
                if process.poll() is not None:
                    raise SystemExit(f"the hub ended: {log.read_text()}")
                time.sleep(0.05)
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", int(found[1]))) as connection:
                yield connection
        finally:
            process.terminate()


def _body(jpeg: bytes, **options: Any) -> bytes:
    image = {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()}}
    messages = [{"role": "user", "content": [image, {"type": "text", "text": QUESTION}]}]
    return json.dumps({"model": "m", "messages": messages, "max_tokens": 1, "temperature": 0, **options}).encode()


def _call(hub: http.client.HTTPConnection, path: str, body: bytes | None = None) -> Any:
    hub.request("POST" if body else "GET", path, body)
    response = hub.getresponse()
    answer = json.load(response)
    if response.status != 200:
        raise SystemExit(f"the hub refused: {answer}")
    return answer


def _error(answer: Any, logits: torch.Tensor, tokenizer: Any) -> float:
    """Of the 20 likeliest tokens, relative to the size of their logits."""
    likeliest = answer["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
    tokens = [tokenizer.encode(one["token"])[0] for one in likeliest]
    difference = torch.tensor([one["logprob"] for one in likeliest]) - logits.log_softmax(0)[tokens]
    return float(difference.norm() / logits[tokens].norm())


def run(options: argparse.Namespace, folder: Path) -> None:
    spec = TINY if options.tiny else SMOLVLM
    save_idefics3(spec, folder)
    checked, other, *timed = (_jpeg(spec.longest, seed) for seed in range(2 + WARM_UPS + options.runs))
    exact = Peer(folder, torch.float32)
    tokenizer, tokens = exact.processor.tokenizer, exact.prepare(checked).input_ids.shape[1]
    expected, of_other = (exact.logits(exact.prepare(one)) for one in (checked, other))
    del exact

    peer = Peer(folder, torch.float16)
    theirs = _median_ms(lambda jpeg: peer.logits(peer.prepare(jpeg)), timed)
    model_only = _median_ms(peer.logits, [peer.prepare(jpeg) for jpeg in timed])
    print(f"A JPEG of {spec.longest} x {spec.longest} pixels and {len(checked)} bytes, and a prompt of {tokens} tokens")
    print(f"transformers, f16 on {DEVICE}: {theirs:.1f} ms; its model without its processor: {model_only:.1f} ms")
    for backend in options.backends.split(","):
        with _hub(options.hub, folder, backend) as hub:
            answer = _call(hub, "/v1/chat/completions", _body(checked, logprobs=True, top_logprobs=20))
            error = _error(answer, expected, tokenizer)
            if answer["usage"]["prompt_tokens"] != tokens or not error < TOLERANCE:
                raise SystemExit(f"{backend} is wrong: an error of {error:.1e}, with {answer['usage']}")
            if _error(answer, of_other, tokenizer) < 2 * TOLERANCE:
                raise SystemExit("the check is blind: another picture would pass it too")
            ours = _median_ms(lambda body: _call(hub, "/v1/chat/completions", body), [_body(one) for one in timed])
            name = _call(hub, "/hub/models")["device"]["name"]
        print(f"spate-hub, {backend} on {name}: {ours:.1f} ms, {theirs / ours:.2f}x as quick; error {error:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hub", metavar="SPATE_HUB")
    parser.add_argument("--backends", default="cuda,vulkan")
    parser.add_argument("--tiny", action="store_true", help="a model small enough to try the script with no GPU")
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        run(options, Path(folder))


if __name__ == "__main__":
    main()
