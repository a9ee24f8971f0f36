"""What is measured, and the speeds to reach."""

from __future__ import annotations

from dataclasses import dataclass

IN_A_GRAPH = " in a graph"


@dataclass(frozen=True)
class Case:
    """A benchmark of spate-bench-kernels at one dtype and shape."""

    benchmark: str
    dtype: str
    shape: str

    @staticmethod
    def parse(text: str) -> Case:
        return Case(*text.split(maxsplit=2))

    def __str__(self) -> str:
        return f"{self.benchmark} {self.dtype} {self.shape}"

    def sizes(self) -> dict[str, int]:
        return {name: int(number) for name, _, number in (word.partition("=") for word in self.shape.split())}

    def covers(self, other: Case) -> bool:
        """Whether it is the other case, maybe with more of its sizes spelt out."""
        same_work = (self.benchmark, self.dtype) == (other.benchmark, other.dtype)
        return same_work and other.sizes().items() <= self.sizes().items()


@dataclass(frozen=True)
class Result:
    """One of our back ends, or a peer, on a case. It has a time or an error."""

    case: Case
    runner: str
    seconds: float = 0
    error: str = ""


@dataclass(frozen=True)
class Goal:
    """Our speed over the peer's on an H100, by back end."""

    case: Case
    peer: str
    ratios: dict[str, float]

    def case_among(self, cases: list[Case]) -> Case:
        """The first that covers its case. Later ones change a size that the goal leaves at its default."""
        return next((case for case in cases if case.covers(self.case)), self.case)


GOALS = [
    Goal(Case.parse(case), peer, {"cuda": cuda, "vulkan": vulkan})
    for case, peer, cuda, vulkan in [
        ("matmul f16 m=4096 n=4096 k=4096", "cuBLAS", 0.85, 0.5),
        ("matmul f32 m=4096 n=4096 k=4096", "cuBLAS", 0.9, 0.75),
        ("gate_up_swiglu f32 m=2048 n=8192 k=2048", "PyTorch", 0.9, 0.75),
        ("matvec f16 n=28672 k=4096", "cuBLAS", 1.0, 0.95),
        ("softmax f32 rows=32768 columns=1024", "PyTorch", 1.0, 0.95),
        ("layer_norm f32 rows=32768 columns=1024", "PyTorch", 1.0, 0.95),
        ("attention f16 heads=32 tokens=4096 width=128", "PyTorch", 0.6, 0.35),
        ("conv1d f32 in=128 out=128 taps=7 steps=48000", "cuDNN", 1.2, 1.0),
        ("conv1d_exact f32 in=128 out=128 taps=7 steps=48000", "kokoro.cu", 2.0, 2.0),
        ("lstm f32 input=640 hidden=256 steps=400", "cuDNN", 3.0, 2.5),
        ("sample f32 vocabulary=128256 top_k=40", "torch.topk", 4.0, 3.0),
    ]
]
