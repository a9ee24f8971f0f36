"""Saves random-weight Llama models with `transformers`, each with the logits that it gives.

    random_llama.py FOLDER NAME...

FOLDER/NAME is a Hugging Face model folder. Its reference/model.safetensors holds `tokens`, and the f32 `logits` after
each of them.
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
    dtype: str
    width: int
    layers: int
    heads: int
    kv_heads: int
    feed_forward: int
    vocabulary: int
    tokens: int
    shard_size: str = "50GB"
    settings: dict[str, Any] = field(default_factory=dict)


LLAMA3_ROTARY = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
LINEAR_ROTARY = {"rope_type": "linear", "rope_theta": 1000.0, "factor": 3.0}
TIED = {"tie_word_embeddings": True}
BIASED = {"attention_bias": True, "mlp_bias": True}

MODELS = {
    # Long enough for attention to cross two of its tiles.
    "long_f32": Model("float32", 64, 2, 4, 2, 96, 301, tokens=530),
    # Nothing is a multiple of 8, and the heads don't add up to the width.
    "odd_f16": Model("float16", 51, 3, 3, 1, 77, 1237, tokens=40, settings={"head_dim": 12, **BIASED}),
    "llama3_bf16": Model("bfloat16", 256, 2, 2, 2, 1100, 515, 70, "1MB", {"rope_parameters": LLAMA3_ROTARY, **TIED}),
    "wide_f16": Model("float16", 96, 1, 2, 1, 64, 99, 30, settings={"head_dim": 256, "rope_parameters": LINEAR_ROTARY}),
    "135m_f16": Model("float16", 576, 30, 9, 3, 1536, 49152, tokens=128, settings=TIED),
}


def save(spec: Model, folder: Path) -> None:
    torch.manual_seed(1)
    config = transformers.LlamaConfig(
        hidden_size=spec.width,
        num_hidden_layers=spec.layers,
        num_attention_heads=spec.heads,
        num_key_value_heads=spec.kv_heads,
        intermediate_size=spec.feed_forward,
        vocab_size=spec.vocabulary,
        max_position_embeddings=8192,
        **spec.settings,
    )
    model = transformers.LlamaForCausalLM(config)
    # With the usual small weights attention is nearly uniform, and a broken mask or rotation would go unseen.
    for name, values in model.named_parameters():
        if "norm" in name:
            values.uniform_(0.7, 1.3)
        elif values.dim() == 1:
            values.normal_(0, 0.3)
        else:
            values.normal_(0, (1.4 if "q_proj" in name or "k_proj" in name else 1.0) / values.shape[1] ** 0.5)
    model.to(getattr(torch, spec.dtype)).save_pretrained(folder, max_shard_size=spec.shard_size)

    reference = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokens = torch.randint(spec.vocabulary, (spec.tokens,))
    logits = reference(tokens[None]).logits[0]
    (folder / "reference").mkdir(exist_ok=True)
    save_file({"tokens": tokens.int(), "logits": logits.contiguous()}, folder / "reference/model.safetensors")


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    for model_name in sys.argv[2:]:
        save(MODELS[model_name], Path(sys.argv[1]) / model_name)
