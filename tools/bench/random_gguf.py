"""Gives a `transformers` model random quantised matrices, and writes it as llama.cpp's converter would.

The `gguf` package names the tensors, says what numbers the blocks stand for, and writes the file.
"""

from __future__ import annotations

import itertools
import string
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch

ARCHITECTURES = {"llama": "LLAMA", "qwen2": "QWEN2", "qwen3": "QWEN3", "qwen3_5_text": "QWEN35"}
# The bytes of a block at which its f16 scales lie, and their sizes, which centre the numbers.
SCALES = {
    **{name: {0: 1.0} for name in ("Q8_0", "Q4_0", "Q5_0")},
    "Q4_1": {0: 1.0, 2: -7.5},
    "Q5_1": {0: 1.0, 2: -15.5},
    "Q4_K": {0: 1.0, 2: 7.5},
    "Q5_K": {0: 1.0, 2: 15.5},
    "Q6_K": {208: 1.0},
}
# A large matrix draws its rows from this many.
DISTINCT_ROWS = 1024
CHANCE = np.random.default_rng(1)


@cache
def random_rows(type_name: str, columns: int, spread: float) -> tuple[Any, Any]:
    """Rows as they are stored, and their numbers."""
    kind = gguf.GGMLQuantizationType[type_name]
    if type_name not in SCALES:
        stored = gguf.quantize(CHANCE.normal(0, spread, (DISTINCT_ROWS, columns)).astype(np.float32), kind)
        return stored, gguf.dequantize(stored, kind)
    block_size, block_bytes = gguf.GGML_QUANT_SIZES[kind]
    blocks = CHANCE.integers(0, 256, (DISTINCT_ROWS * columns // block_size, block_bytes), np.uint8)
    scales = CHANCE.uniform(0.5, 1.5, (len(blocks), 1))
    for _ in range(2):
        for at, size in SCALES[type_name].items():
            blocks[:, at : at + 2] = (scales * size).astype(np.float16).view(np.uint8)
        scales *= spread / gguf.dequantize(blocks[:256], kind).std()
    stored = blocks.reshape(DISTINCT_ROWS, -1)
    return stored, gguf.dequantize(stored, kind)


def _in_turn(config: Any, size: int) -> Any:
    """DeltaNet's heads of values, reordered to take the heads of keys in turn."""
    return (
        np.arange(size).reshape(config.linear_num_key_heads, -1, size // config.linear_num_value_heads).swapaxes(0, 1)
    )


def _order(config: Any, name: str, size: int) -> Any:
    """Which of the model's rows each of the file's is."""
    if config.model_type == "llama" and ("q_proj" in name or "k_proj" in name):
        return np.arange(size).reshape(-1, 2, config.head_dim // 2).swapaxes(1, 2).ravel()
    if "linear_attn" not in name or ".norm" in name or "out_proj" in name:
        return np.arange(size)
    keys = 2 * config.linear_num_key_heads * config.linear_key_head_dim if "qkv" in name or "conv" in name else 0
    return np.concatenate([np.arange(keys), keys + _in_turn(config, size - keys).ravel()])


def _plain_tensor(config: Any, name: str, values: Any) -> Any:
    numbers = values.squeeze().cpu().numpy()[_order(config, name, len(values))]
    if "A_log" in name:
        return -np.exp(numbers)
    centred = config.model_type == "qwen3_5_text" and "norm" in name and "linear_attn" not in name
    return numbers + 1 if centred else numbers


def _write_settings(writer: Any, model: Any) -> None:
    config, rope = model.config, model.config.rope_parameters
    frequencies = model.model.rotary_emb.inv_freq.cpu().numpy()
    head_size = getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_dimension_count(2 * len(frequencies))
    writer.add_rope_freq_base(rope["rope_theta"])
    writer.add_vocab_size(config.vocab_size)
    if rope["rope_type"] == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(rope["factor"])
    if rope["rope_type"] == "llama3":
        plain = rope["rope_theta"] ** (-np.arange(len(frequencies)) / len(frequencies))
        writer.add_tensor("rope_freqs.weight", (plain / frequencies).astype(np.float32))
    if config.model_type == "qwen3_5_text":
        writer.add_full_attention_interval(config.layer_types.index("full_attention") + 1)
        writer.add_ssm_conv_kernel(config.linear_conv_kernel_dim)
        writer.add_ssm_state_size(config.linear_key_head_dim)
        writer.add_ssm_group_count(config.linear_num_key_heads)
        writer.add_ssm_time_step_rank(config.linear_num_value_heads)
        writer.add_ssm_inner_size(config.linear_num_value_heads * config.linear_value_head_dim)


def write_byte_tokenizer(writer: Any, size: int) -> None:
    """Every byte, then pairs and triples of letters up to that size. It has no end token."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    tokens = [chr(code) for code in visible] + [chr(256 + i) for i in range(256 - len(visible))]
    letters = string.ascii_letters
    longer = ("".join(word) for length in (2, 3) for word in itertools.product(letters, repeat=length))
    tokens += itertools.islice(longer, size - len(tokens))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_merges([f"{token[:-1]} {token[-1]}" for token in tokens[256:]])
    writer.add_chat_template(
        "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}reply:"
    )


def save_gguf(
    model: Any,
    types: list[str],
    spread_of: Callable[[str, int], float],
    path: Path,
    write_tokenizer: Callable[[Any], None] = lambda writer: writer.add_tokenizer_model("none"),
) -> None:
    config = model.config
    architecture = gguf.MODEL_ARCH[ARCHITECTURES[config.model_type]]
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture])
    _write_settings(writer, model)
    write_tokenizer(writer)

    next_types = itertools.cycle(types)
    output = model.get_output_embeddings().weight
    for name, values in sorted(model.named_parameters(), key=lambda named: named[1] is not output):
        own_name = names.get_name(name.replace(".dt_bias", ".dt_proj.bias"), (".weight", ".bias"))
        if values.dim() != 2:
            writer.add_tensor(own_name, _plain_tensor(config, name, values))
            continue
        type_name = next(next_types)
        rows, columns = values.shape
        stored, numbers = random_rows(type_name, columns, spread_of(name, columns))
        drawn = CHANCE.integers(0, DISTINCT_ROWS, rows)
        writer.add_tensor(own_name, stored[drawn], raw_dtype=gguf.GGMLQuantizationType[type_name])
        if "out_proj" in name:
            numbers = numbers[:, np.argsort(_in_turn(config, columns).ravel())]
        values.copy_(torch.tensor(numbers)[torch.tensor(drawn[np.argsort(_order(config, name, rows))])])

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
