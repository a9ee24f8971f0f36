"""Random-weight models that see, saved by `transformers` with their processors, and pictures to show them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers  # type: ignore[import-not-found, unused-ignore]
import torch
import transformers
from PIL import Image  # type: ignore[import-not-found, unused-ignore]


@dataclass(frozen=True)
class Sizes:
    width: int
    layers: int
    heads: int
    feed_forward: int


@dataclass(frozen=True)
class Idefics3:
    tower: Sizes
    text: Sizes
    kv_heads: int
    vocabulary: int
    patch: int
    tile: int
    longest: int
    merged: int
    epsilon: float = 1e-6


SMOLVLM = Idefics3(Sizes(768, 12, 12, 3072), Sizes(576, 30, 9, 1536), 3, 49280, 16, 512, 2048, 4)
TINY = Idefics3(Sizes(24, 2, 2, 44), Sizes(40, 2, 2, 64), 1, 320, 6, 26, 78, 2, epsilon=0.05)

# The first takes only lists of parts. The second also takes strings, and leaves an open thought out of past replies.
PARTS_TEMPLATE = (
    "{% for message in messages %}<|turn|>{{ message.role }}:{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}{% endfor %}<|turn|>assistant:"
)
MIXED_TEMPLATE = (
    "{% for message in messages %}<|turn|>{{ message.role }}:"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}{% endif %}{% endfor %}<|turn|>assistant:<t>"
)


def picture(width: int, height: int, seed: int) -> Image.Image:
    """Smooth colours, with hard edges that make a filter overshoot, and some grain."""
    random = np.random.default_rng(seed)
    colours = Image.fromarray(random.integers(0, 256, (5, 5, 3), np.uint8))
    pixels = np.array(colours.resize((width, height), Image.Resampling.BICUBIC), np.int16)
    for _ in range(12):
        top, left = random.integers(height), random.integers(width)
        pixels[top : top + height // 5 + 1, left : left + width // 5 + 1] = 255 * random.integers(0, 2, 3)
    return Image.fromarray((pixels + random.integers(-8, 9, pixels.shape)).clip(0, 255).astype(np.uint8))


def _tokenizer(special: list[str]) -> Any:
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    made = tokenizers.Tokenizer(tokenizers.models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    made.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.decoder = tokenizers.decoders.ByteLevel()
    made.add_special_tokens(["<|turn|>", *special])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=made)


def _save(config: Any, processor: Any, folder: Path) -> None:
    """With the usual small weights attention is nearly uniform, and a broken mask or rotation would go unseen."""
    torch.manual_seed(1)
    model = transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.float32)
    for name, values in model.requires_grad_(False).named_parameters():
        if "norm" in name:
            values += torch.empty_like(values).uniform_(-0.3, 0.3)
        elif "A_log" in name:
            values.uniform_(-4, 0)
        elif values.dim() == 1 or any(table in name for table in ("embed_tokens", "pos_embed", "position_embedding")):
            values.normal_(0, 0.3)
        else:
            sharp = any(matrix in name for matrix in ("q_proj", "k_proj", ".qkv"))
            values.normal_(0, (1.4 if sharp else 1.0) / values[0].numel() ** 0.5)
    model.lm_head.weight[94:] = 0  # Its likeliest tokens are then printable ASCII, and it never ends a reply.
    model.half().save_pretrained(folder)
    processor.save_pretrained(folder)
    (folder / "generation_config.json").write_text(json.dumps({}))


def _sizes(sizes: Sizes) -> dict[str, Any]:
    return {
        "hidden_size": sizes.width,
        "num_hidden_layers": sizes.layers,
        "num_attention_heads": sizes.heads,
        "intermediate_size": sizes.feed_forward,
    }


def save_idefics3(spec: Idefics3, folder: Path) -> None:
    places = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
    tokenizer = _tokenizer(["<fake_token_around_image>", "<image>", "<end_of_utterance>", "<global-img>", *places])
    text = {"num_key_value_heads": spec.kv_heads, "vocab_size": spec.vocabulary, "max_position_embeddings": 8192}
    config = transformers.Idefics3Config(
        vision_config=_sizes(spec.tower)
        | {"patch_size": spec.patch, "image_size": spec.tile, "layer_norm_eps": spec.epsilon},
        text_config=_sizes(spec.text) | text,
        scale_factor=spec.merged,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=None,
    )
    # An older torchvision has no Lanczos filter.
    has_lanczos = transformers.utils.is_torchvision_greater_or_equal("0.27")
    images = transformers.Idefics3ImageProcessor(
        size={"longest_edge": spec.longest},
        max_image_size={"longest_edge": spec.tile},
        resample=Image.Resampling.LANCZOS if has_lanczos else Image.Resampling.BICUBIC,
    )
    tokens = (spec.tile // spec.patch // spec.merged) ** 2
    _save(config, transformers.Idefics3Processor(images, tokenizer, tokens, PARTS_TEMPLATE), folder)


def load_processor(folder: Path) -> Any:
    """Where torchvision is older, transformers would take Pillow, which is slower and rounds in another way."""
    processor = transformers.AutoProcessor.from_pretrained(folder)
    processor.image_processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="torchvision")
    return processor


def save_tiny_qwen3_5(folder: Path) -> None:
    marks = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start", "vision_end": "vision_end"}
    tokenizer = _tokenizer([f"<|{mark}|>" for mark in marks.values()])
    rotary = {"rope_type": "default", "rope_theta": 30.0, "partial_rotary_factor": 0.5, "mrope_section": [4, 3, 1]}
    text = _sizes(Sizes(48, 3, 2, 64)) | {"num_key_value_heads": 1, "head_dim": 32, "vocab_size": 288}
    text |= {"layer_types": ["full_attention", "linear_attention", "full_attention"], "rope_parameters": rotary}
    text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}
    text |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    tower = {"hidden_size": 40, "depth": 2, "num_heads": 2, "intermediate_size": 52, "out_hidden_size": 48}
    config = transformers.Qwen3_5Config(
        vision_config=tower | {"patch_size": 4, "num_position_embeddings": 25},
        text_config=text,
        **{f"{name}_token_id": tokenizer.convert_tokens_to_ids(f"<|{mark}|>") for name, mark in marks.items()},
    )
    images = transformers.Qwen2VLImageProcessor(patch_size=4, size={"shortest_edge": 256, "longest_edge": 4096})
    videos = transformers.Qwen3VLVideoProcessor()
    _save(config, transformers.Qwen3VLProcessor(images, tokenizer, videos, MIXED_TEMPLATE), folder)
