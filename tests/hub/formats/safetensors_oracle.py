"""Writes the same tensors whole and in shards with `safetensors`, and prints what each one holds."""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

torch.manual_seed(1)
SCALARS = {
    "f32": (torch.float32, (3, 5)),
    "f16": (torch.float16, (7,)),
    "bf16": (torch.bfloat16, (2, 3, 3)),
    "i32": (torch.int32, (0, 4)),
    "i64": (torch.int64, ()),
    "u8": (torch.uint8, (3,)),
}
tensors = {name: (torch.rand(shape) * 100).to(dtype) for name, (dtype, shape) in SCALARS.items()}
expected = {
    name: {"shape": list(tensor.shape), "bytes": tensor.reshape(-1).view(torch.uint8).tolist()}
    for name, tensor in tensors.items()
}
tensors["double"] = torch.zeros(2, dtype=torch.float64)

whole, sharded = Path(sys.argv[1], "whole"), Path(sys.argv[1], "sharded")
whole.mkdir()
sharded.mkdir()
save_file(tensors, whole / "model.safetensors", metadata={"format": "pt"})
weight_map = {name: f"model-0000{index % 2 + 1}-of-00002.safetensors" for index, name in enumerate(tensors)}
for shard in set(weight_map.values()):
    save_file({name: tensor for name, tensor in tensors.items() if weight_map[name] == shard}, sharded / shard)
(sharded / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": weight_map}))
print(json.dumps(expected))
