"""Saves two small models that see, pictures, and what `transformers` makes of them.

    oracle.py FOLDER

FOLDER/expected/model.safetensors holds, for each model:
    MODEL/sizes                   rows of a width and a height, and the count, height and width of its tiles
    MODEL/PICTURE/DETAIL          the processor's tiles, as bytes in [tile, down, across, channel]
    MODEL/TURNS/tokens, logits    the prompt of that many turns of `conversation`, and the logits of a greedy reply
"""

import sys
from pathlib import Path

import torch
import transformers
from safetensors.torch import save_file

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tools/bench"))
from random_vision_model import TINY, load_processor, picture, save_idefics3, save_tiny_qwen3_5

PICTURES = {"wide": (151, 67), "tall": (37, 90), "dot": (1, 1), "strip": (199, 1), "exact": (78, 52), "twin": (151, 67)}
PICTURES |= {"large": (1201, 803)}
REPLY = 4


def conversation(turns):
    """As in vision_test.cpp. The same picture comes twice, and text lies before, between and after."""
    image = {"type": "image"}
    script = [
        ("user", [image, "What is this?"], ["wide"]),
        ("assistant", ["A flag."], []),
        ("user", ["And ", image, " beside ", image, image], ["tall", "dot", "wide"]),
    ][: 2 * turns - 1]
    parts = [[one if one is image else {"type": "text", "text": one} for one in content] for _, content, _ in script]
    messages = [{"role": role, "content": content} for (role, _, _), content in zip(script, parts, strict=True)]
    return messages, [name for _, _, names in script for name in names]


def tiles_of(processor, image, low):
    plain = {"do_rescale": False, "do_normalize": False, "return_tensors": "pt"}
    if isinstance(processor, transformers.Idefics3Processor):
        tiles = processor.image_processor([image], do_image_splitting=not low, **plain).pixel_values[0]
        return tiles.permute(0, 2, 3, 1)
    made = processor.image_processor([image], **plain)
    _, down, across = made.image_grid_thw[0].tolist()
    patches = made.pixel_values.view(down // 2, across // 2, 2, 2, 3, 2, 4, 4)[:, :, :, :, :, 0]
    return patches.permute(0, 2, 5, 1, 3, 6, 4).reshape(1, 4 * down, 4 * across, 3)


def main(folder):
    images = {name: picture(*size, seed) for seed, (name, size) in enumerate(PICTURES.items())}
    for name, image in images.items():
        image.save(folder / f"{name}.png")
    save_idefics3(TINY, folder / "idefics3")
    save_tiny_qwen3_5(folder / "qwen3_5")
    expected = {}
    for kind in ("idefics3", "qwen3_5"):
        processor = load_processor(folder / kind)
        model = transformers.AutoModelForImageTextToText.from_pretrained(folder / kind, dtype=torch.float32)
        for name, image in images.items():
            for detail in ("high", "low"):
                expected[f"{kind}/{name}/{detail}"] = tiles_of(processor, image, detail == "low").byte().contiguous()

        generator = torch.Generator().manual_seed(1)
        sizes = (2 ** (7.6 * torch.rand(150, 2, generator=generator))).int().tolist()
        shapes = [tiles_of(processor, picture(*size, 0), False).shape[:3] for size in sizes]
        expected[f"{kind}/sizes"] = torch.tensor([[*a, *b] for a, b in zip(sizes, shapes, strict=True)]).int()

        for turns in (1, 2):
            messages, names = conversation(turns)
            text = processor.apply_chat_template(messages, add_generation_prompt=True)
            inputs = processor(text=text, images=[images[name] for name in names], return_tensors="pt")
            reply = model.generate(**inputs, max_new_tokens=REPLY, output_logits=True, return_dict_in_generate=True)
            expected[f"{kind}/{turns}/tokens"] = inputs.input_ids[0].int()
            expected[f"{kind}/{turns}/logits"] = torch.cat(reply.logits)
    (folder / "expected").mkdir()
    save_file(expected, folder / "expected/model.safetensors")


torch.set_grad_enabled(False)
main(Path(sys.argv[1]))
