"""Kokoro, from phonemes to samples on the host, beside its PyTorch package."""

from __future__ import annotations

import importlib
import importlib.util
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch

from .features import mel_power
from .outline import DURATION_BIAS, DURATION_BINS, FRAMES_EACH, save_random
from .work import PEER_DEVICE, Hub, Work, Wrong

RATE = 24000
FRAMES_A_SECOND = 40
MOST_DECIBELS = 1
ARCHITECTURE = {
    "n_token": 178,
    "hidden_dim": 512,
    "style_dim": 128,
    "n_layer": 3,
    "n_mels": 80,
    "max_dur": DURATION_BINS,
    "dropout": 0,
    "text_encoder_kernel_size": 5,
    "plbert": {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 2048, "num_hidden_layers": 12},
    "istftnet": {
        "upsample_rates": [10, 6],
        "upsample_kernel_sizes": [20, 12],
        "upsample_initial_channel": 512,
        "resblock_kernel_sizes": [3, 7, 11],
        "resblock_dilation_sizes": [[1, 3, 5]] * 3,
        "gen_istft_n_fft": 20,
        "gen_istft_hop_size": 5,
    },
}


def _peer(folder: Path, ids: dict[str, int]) -> Any:
    package = importlib.util.find_spec("kokoro")
    if package is None:
        raise SystemExit("the peer is absent: pip install --no-deps kokoro loguru attrs")
    # The package's own start would import its text front end, and spaCy with that.
    sys.modules["kokoro"] = importlib.util.module_from_spec(package)
    importlib.import_module("loguru").logger.disable("kokoro")
    torch.save({}, folder / "none.pth")
    network = importlib.import_module("kokoro.model").KModel
    model = network("random", ARCHITECTURE | {"vocab": ids}, str(folder / "none.pth"))
    durations = model.predictor.duration_proj.linear_layer
    durations.weight.zero_()
    durations.bias.fill_(DURATION_BIAS)
    return model.to(PEER_DEVICE).eval()


def _decibels_apart(ours: Any, expected: Any) -> float:
    """The mean over the top 60 dB of the log-mel spectra."""
    powers = mel_power(torch.tensor(np.stack([ours, expected])), RATE, 1024, 1024, 256)
    levels = 10 * powers.clamp(min=powers[1].max() * 1e-6).log10()
    return float((levels[0] - levels[1]).abs().mean())


def kokoro(folder: Path, outline: Path, small: bool) -> Iterator[Work]:
    save_random(outline, folder)
    ids = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    styles = np.fromfile(folder / "voices/af_heart.bin", np.float32).reshape(-1, 1, 256)
    peer = _peer(folder, ids)
    session = onnxruntime.InferenceSession(folder / "onnx/model.onnx")

    def work(name: str, seconds: float, goals: dict[str, float]) -> Work:
        count = round(seconds * FRAMES_A_SECOND / FRAMES_EACH) - 2
        phonemes = "".join(np.random.default_rng(1).choice(list("bdfhjklmnpstuvwzæðŋɔəɛɹʃʌ"), count))
        style = styles[count - 1]
        inputs = {"input_ids": [[0, *map(ids.get, phonemes), 0]], "style": style, "speed": np.ones(1, np.float32)}
        expected = session.run(None, inputs)[0].ravel()
        if len(peer(phonemes, torch.tensor(style))) != len(expected):
            raise SystemExit("the peer's speech has another length than ours")
        request = json.dumps({"model": "m", "input": phonemes, "phonemes": True, "response_format": "pcm"}).encode()

        def ours(hub: Hub) -> bytes:
            return hub.post("/v1/audio/speech", request, "application/json")

        def check(answer: bytes) -> str:
            samples = np.frombuffer(answer, np.int16).astype(np.float32) / 32768
            if len(samples) != len(expected):
                raise Wrong(f"it has {len(samples)} samples, and ONNX Runtime's has {len(expected)}")
            apart = _decibels_apart(samples, expected.clip(-1, 1))
            verdict = f"{apart:.2f} dB from ONNX Runtime"
            if not apart < MOST_DECIBELS:
                raise Wrong(verdict)
            return verdict

        peers = {"its PyTorch package": lambda: peer(phonemes, torch.tensor(style))}
        return Work(f"Kokoro, {name}{len(expected) / RATE:.2f} s", folder, goals, ours, check, peers)

    # A sentence is voiced whole, so its first audio comes with its last.
    yield work("a sentence of ", 2.25, {"cuda": 4, "vulkan": 3})
    if not small:
        yield work("", 10, {"cuda": 3, "vulkan": 2})
