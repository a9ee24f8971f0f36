"""Saves random-weight models, each with the logits that `transformers` gives.

    random_model.py FOLDER NAME...

FOLDER/NAME is a Hugging Face model folder, or holds model.gguf. Its reference/model.safetensors holds `tokens`, and the
f32 `logits` after each of the last of them.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file


@dataclass(frozen=True)
class Model:
    types: str  # PyTorch's dtype; or for GGUF the types that the matrices take in turn, the output's first.
    width: int
    layers: int
    heads: int
    kv_heads: int
    feed_forward: int
    vocabulary: int
    tokens: int
    checked: int = 24
    architecture: str = "llama"
    shard_size: str = "50GB"
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def is_large(self) -> bool:
        """For benchmarks."""
        return self.width > 512


LLAMA3 = {
    "rope_parameters": {
        "rope_type": "llama3",
        "rope_theta": 500.0,
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    }
}
LINEAR = {"rope_parameters": {"rope_type": "linear", "rope_theta": 1000.0, "factor": 3.0}}
TIED = {"tie_word_embeddings": True}
BIASED = {"attention_bias": True, "mlp_bias": True}
HYBRID = {
    "head_dim": 32,
    "layer_types": ["linear_attention", "full_attention", "linear_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "linear_key_head_dim": 20,
    "linear_value_head_dim": 16,
}
BRIEF = HYBRID | {"head_dim": 8, "layer_types": ["linear_attention", "full_attention"], "linear_value_head_dim": 8}
EVERY_TYPE = "Q6_K Q4_K Q4_K Q5_K Q8_0 Q4_0 Q4_0 Q4_1 Q5_0 Q5_1 F16 BF16 F32 Q4_K Q5_K"

MODELS = {
    # Long enough for several chunks and pages.
    "long_f32": Model("float32", 64, 2, 4, 2, 96, 301, tokens=530),
    # Nothing is a multiple of 8, and the heads don't add up to the width.
    "odd_f16": Model("float16", 51, 3, 3, 1, 77, 1237, tokens=40, settings={"head_dim": 12, **BIASED}),
    "llama3_bf16": Model("bfloat16", 256, 2, 2, 2, 1100, 515, 70, shard_size="1MB", settings=LLAMA3 | TIED),
    "wide_f16": Model("float16", 96, 1, 2, 1, 64, 99, 30, settings={"head_dim": 256, **LINEAR}),
    "mistral": Model("float16", 64, 1, 4, 2, 64, 99, 30, architecture="mistral"),
    "qwen2": Model("float16", 64, 2, 4, 2, 96, 99, 40, architecture="qwen2"),
    "qwen3": Model("float16", 64, 2, 4, 2, 96, 99, 40, architecture="qwen3", settings={"head_dim": 24}),
    "qwen3_5": Model("float16", 64, 3, 2, 1, 96, 99, 170, architecture="qwen3_5_text", settings=HYBRID),
    "llama_gguf": Model(EVERY_TYPE, 256, 2, 4, 2, 512, 203, 90, settings=LLAMA3),
    # Its gate and up, of two types, are expanded in slices that begin in one and end in the other.
    "tall_gguf": Model("Q8_0 Q8_0 Q5_1 Q4_0", 32, 1, 2, 1, 4160, 40, 80),
    "qwen2_gguf": Model("Q8_0", 64, 1, 4, 2, 96, 99, 40, architecture="qwen2", settings=TIED | LINEAR),
    "qwen3_gguf": Model("Q8_0", 64, 1, 4, 2, 96, 99, 40, architecture="qwen3", settings={"head_dim": 24}),
    "qwen3_5_gguf": Model("Q8_0", 64, 3, 2, 1, 96, 99, 50, architecture="qwen3_5_text", settings=HYBRID),
    # Little enough for the checking interpreter.
    "brief": Model("Q8_0", 32, 2, 4, 1, 32, 40, 9, 3, architecture="qwen3_5_text", settings=BRIEF),
    "135m_f16": Model("F16", 576, 30, 9, 3, 1536, 49152, 600, settings=TIED),
    "1b_q8_0": Model("Q8_0", 2048, 16, 32, 8, 8192, 128256, 600, settings=TIED),
    "1b_q4_k": Model("Q6_K" + " Q4_K" * 999, 2048, 16, 32, 8, 8192, 128256, 600, settings=TIED),
    "8b_q4_k": Model("Q6_K" + " Q4_K" * 999, 4096, 32, 32, 8, 14336, 128256, 600),
    "8b_q8_0": Model("Q8_0", 4096, 32, 32, 8, 14336, 128256, 600),
}


def _spread(name: str, columns: int) -> float:
    """With the usual small weights attention is nearly uniform, and a broken mask or rotation would go unseen."""
    return float((1.4 if "q_proj" in name or "k_proj" in name else 1.0) / columns**0.5)


def save(spec: Model, folder: Path) -> None:
    torch.manual_seed(1)
    config = transformers.AutoConfig.for_model(
        spec.architecture,
        hidden_size=spec.width,
        num_hidden_layers=spec.layers,
        num_attention_heads=spec.heads,
        num_key_value_heads=spec.kv_heads,
        intermediate_size=spec.feed_forward,
        vocab_size=spec.vocabulary,
        max_position_embeddings=8192,
        **spec.settings,
    )
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()
    for name, values in model.named_parameters():
        if "norm" in name:
            values += torch.empty_like(values).uniform_(-0.3, 0.3)
        elif "A_log" in name:
            values.uniform_(-4, 0)
        else:
            values.normal_(0, 0.3 if values.dim() == 1 else _spread(name, values.shape[-1]))

    (folder / "reference").mkdir(parents=True, exist_ok=True)
    if spec.types.islower():
        model.to(getattr(torch, spec.types)).save_pretrained(folder, max_shard_size=spec.shard_size)
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(model.device)
    else:
        from random_gguf import save_gguf, write_byte_tokenizer

        tokenizer = {"write_tokenizer": lambda writer: write_byte_tokenizer(writer, spec.vocabulary)}
        save_gguf(model, spec.types.split(), _spread, folder / "model.gguf", **(tokenizer if spec.is_large else {}))

    tokens = torch.randint(spec.vocabulary, (spec.tokens,))
    logits = model(tokens[None], logits_to_keep=spec.checked).logits[0]
    save_file({"tokens": tokens.int(), "logits": logits.contiguous()}, folder / "reference/model.safetensors")


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    for model_name in sys.argv[2:]:
        large = MODELS[model_name].is_large and torch.cuda.is_available()
        with torch.device("cuda" if large else "cpu"):
            save(MODELS[model_name], Path(sys.argv[1]) / model_name)
