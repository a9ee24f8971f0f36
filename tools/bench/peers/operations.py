"""Each benchmark's work, as the peers do it. The sizes' names and defaults are those of tools/bench/kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch.nn import functional

from .cases import IN_A_GRAPH, Case, Result
from .timer import Timer, Work

if TYPE_CHECKING:
    from .kokoro import Kokoro

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
Peers = Iterator[tuple[str, Work]]


@cache
def _load_kokoro(path: Path) -> Kokoro:
    from .kokoro import Kokoro

    return Kokoro(path)


class Setting:
    """A case on a device."""

    def __init__(self, case: Case, device: str, kokoro: Path | None) -> None:
        self._sizes = case.sizes()
        self._unread = set(self._sizes)
        self._kokoro = kokoro if case.dtype == "f32" else None
        self.place = {"dtype": DTYPES[case.dtype], "device": device}

    def size(self, name: str, otherwise: int | None = None) -> int:
        self._unread.discard(name)
        return self._sizes[name] if otherwise is None else self._sizes.get(name, otherwise)

    def check_all_read(self) -> None:
        """Otherwise the peer would do other work than we do."""
        if self._unread:
            raise ValueError(f"the peer has no size {', '.join(sorted(self._unread))}")

    def random(self, *shape: int) -> torch.Tensor:
        return torch.empty(shape, **self.place).uniform_(-1, 1)

    def kokoro(self) -> Kokoro | None:
        return _load_kokoro(self._kokoro) if self._kokoro else None


def _agreeing(run: Callable[[torch.Tensor], None], expected: torch.Tensor) -> Work:
    """For kernels that are launched from here, and so may be launched wrongly."""
    actual = torch.full_like(expected, torch.nan)
    run(actual)
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)
    return lambda: run(actual)


def matmul(s: Setting) -> Peers:
    m, n, k = s.size("m"), s.size("n"), s.size("k")
    a, b = s.random(m, k), s.random(n, k) if s.size("transposed", 1) else s.random(k, n).T
    bias = s.random(n) if s.size("bias", 0) else None
    yield "cuBLAS", lambda: functional.linear(a, b, bias)


def gate_up_swiglu(s: Setting) -> Peers:
    x = s.random(s.size("m"), s.size("k"))
    gate, up = (torch.nn.Linear(s.size("k"), s.size("n"), **s.place) for _ in range(2))
    yield "PyTorch", lambda: functional.silu(gate(x)) * up(x)


def matvec(s: Setting) -> Peers:
    matrix, x = s.random(s.size("n"), s.size("k")), s.random(1, s.size("k"))
    yield "cuBLAS", lambda: functional.linear(x, matrix)


def softmax(s: Setting) -> Peers:
    x = s.random(s.size("rows"), s.size("columns"))
    yield "PyTorch", lambda: torch.softmax(x, -1)


def layer_norm(s: Setting) -> Peers:
    x, layer = s.random(s.size("rows"), s.size("columns")), torch.nn.LayerNorm(s.size("columns"), **s.place)
    yield "PyTorch", lambda: layer(x)


def rms_norm(s: Setting) -> Peers:
    x, layer = s.random(s.size("rows"), s.size("columns")), torch.nn.RMSNorm(s.size("columns"), **s.place)
    yield "PyTorch", lambda: layer(x)


def attention(s: Setting) -> Peers:
    heads, tokens, width = s.size("heads"), s.size("tokens"), s.size("width")
    kv_heads, keys = s.size("kv_heads", heads), s.size("keys", tokens)
    q, k, v = s.random(1, heads, tokens, width), s.random(1, kv_heads, keys, width), s.random(1, kv_heads, keys, width)
    # The queries are the last tokens, so a lone one sees every key.
    causal = bool(s.size("causal", 1)) and tokens > 1
    mask = {"is_causal": causal}
    if causal and keys != tokens:
        # This takes seconds to import.
        from torch.nn.attention.bias import causal_lower_right

        mask = {"attn_mask": causal_lower_right(tokens, keys)}
    yield "PyTorch", lambda: functional.scaled_dot_product_attention(q, k, v, enable_gqa=kv_heads != heads, **mask)


def _convolution(s: Setting, kind: type[torch.nn.Module], *axes: str) -> tuple[torch.nn.Module, torch.Tensor]:
    taps, stride, dilation = s.size("taps"), s.size("stride", 1), s.size("dilation", 1)
    spare = dilation * (taps - 1)
    pad = s.size("pad", (spare + 1 - min(stride, spare) if kind is torch.nn.ConvTranspose1d else spare) // 2)
    layer = kind(
        s.size("in"), s.size("out"), taps, stride, pad, dilation=dilation, groups=s.size("groups", 1), **s.place
    )
    return layer, s.random(s.size("in"), *map(s.size, axes))


def conv1d(s: Setting) -> Peers:
    layer, x = _convolution(s, torch.nn.Conv1d, "steps")
    yield "cuDNN", lambda: layer(x)


def conv1d_transposed(s: Setting) -> Peers:
    layer, x = _convolution(s, torch.nn.ConvTranspose1d, "steps")
    yield "cuDNN", lambda: layer(x)


def conv2d(s: Setting) -> Peers:
    layer, x = _convolution(s, torch.nn.Conv2d, "height", "width")
    yield "cuDNN", lambda: layer(x)


def conv1d_exact(s: Setting) -> Peers:
    layer, x = _convolution(s, torch.nn.Conv1d, "steps")
    if layer.groups == 1 and (kokoro := s.kokoro()):
        yield "kokoro.cu", _agreeing(lambda y: kokoro.conv1d(x, layer, y), layer(x))


def lstm(s: Setting) -> Peers:
    layer = torch.nn.LSTM(s.size("input"), s.size("hidden"), bidirectional=s.size("directions", 1) == 2, **s.place)
    x = s.random(s.size("steps"), s.size("input"))
    yield "cuDNN", lambda: layer(x)
    if not layer.bidirectional and (kokoro := s.kokoro()):
        yield "kokoro.cu", _agreeing(lambda y: kokoro.lstm(x, layer, y), layer(x)[0])


def sample(s: Setting) -> Peers:
    logits, count = s.random(s.size("rows", 1), s.size("vocabulary")), s.size("top_k")
    if count > 0:
        yield "torch.topk", lambda: torch.topk(logits, count)


OPERATIONS = {
    operation.__name__: operation
    for operation in (
        *(matmul, gate_up_swiglu, matvec, softmax, layer_norm, rms_norm),
        *(attention, conv1d, conv1d_exact, conv1d_transposed, conv2d, lstm, sample),
    )
}


def peers_of(case: Case, device: str, kokoro: Path | None) -> Peers:
    if case.benchmark in OPERATIONS:
        setting = Setting(case, device, kokoro)
        for peer in OPERATIONS[case.benchmark](setting):
            setting.check_all_read()
            yield peer


def time_peers(cases: list[Case], kokoro: Path | None) -> Iterator[Result]:
    """Each peer as Python calls it, and as a CUDA graph. f32 means f32, and sums are kept in f32."""
    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    torch.backends.cudnn.benchmark = True
    timer = Timer()
    for case in cases:
        try:
            for name, work in peers_of(case, "cuda", kokoro):
                yield Result(case, name, timer.time(work))
                yield Result(case, name + IN_A_GRAPH, timer.time_as_graph(work))
        except (AssertionError, ImportError, KeyError, RuntimeError, ValueError) as error:
            yield Result(case, "the peer", error=f"{type(error).__name__}: {error}")
