"""Random weights with which a mistake in a model shows in its output."""

from collections.abc import Callable
from typing import Any


def randomize(model: Any) -> None:
    """Keeps activations near 1, with attention that is far from even, so that a wrong mask or position shows."""
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point():
            continue
        if name.endswith("running_var"):
            tensor.uniform_(0.5, 2)
        elif "norm" in name and name.endswith("weight"):
            tensor.uniform_(0.7, 1.3)
        elif tensor.dim() == 1:
            tensor.normal_(0, 0.2)
        elif "bias_" in name or "embed_positions" in name:
            tensor.normal_(0, 0.7)
        else:
            gain = 1.3 if "q_proj" in name or "k_proj" in name else 1
            tensor.normal_(0, gain / tensor[0].numel() ** 0.5)
    model.eval()


def standardize(layer: Any, run: Callable[[], Any], deviation: float) -> None:
    """Gives each of a layer's outputs a mean of 0 over time, or what all rows share would hide how they differ."""
    seen = []
    with layer.register_forward_hook(lambda _layer, _inputs, output: seen.append(output.flatten(0, -2))):
        run()
    gain = deviation / seen[0].std(0).mean()
    layer.bias.copy_((layer.bias - seen[0].mean(0)) * gain)
    layer.weight.mul_(gain)
