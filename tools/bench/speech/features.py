"""Mel spectra in PyTorch. The extractor that transformers has for Parakeet needs librosa, and runs on the host."""

from __future__ import annotations

from functools import cache
from typing import Any

import torch
import transformers


@cache
def _filters(size: int, rate: int, device: Any) -> Any:
    bank = transformers.audio_utils.mel_filter_bank(size // 2 + 1, 80, 0, rate / 2, rate, "slaney", "slaney")
    return torch.tensor(bank.T, dtype=torch.float32, device=device)


def mel_power(samples: Any, rate: int, size: int, window: int, hop: int) -> Any:
    """[..., 80, frames]"""
    shape = torch.hann_window(window, periodic=False, device=samples.device)
    spectrum = torch.stft(samples, size, hop, window, shape, pad_mode="constant", return_complex=True)
    return _filters(size, rate, samples.device) @ spectrum.abs().square()


def parakeet_features(clips: Any) -> Any:
    emphasized = torch.cat([clips[:, :1], clips[:, 1:] - 0.97 * clips[:, :-1]], 1)
    logs = (mel_power(emphasized, 16000, 512, 400, 160)[..., :-1] + 2**-24).log().mT
    return (logs - logs.mean(1, keepdim=True)) / (logs.std(1, keepdim=True) + 1e-5)
