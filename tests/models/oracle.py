"""Fills a folder with the small random models, and with weights.gguf: matrices of each type, and their numbers."""

import sys
from pathlib import Path

import gguf
import torch
import transformers

sys.path.insert(0, str(Path(__file__).parents[2] / "tools/bench"))
import random_gguf
import random_model

folder = Path(sys.argv[1])
torch.set_grad_enabled(False)
transformers.logging.disable_progress_bar()
for name, spec in random_model.MODELS.items():
    if spec.width <= 512:
        random_model.save(spec, folder / name)

writer = gguf.GGUFWriter(folder / "weights.gguf", "none")
for type_name in ["F32", "F16", "BF16", *random_gguf.SCALES]:
    kind = gguf.GGMLQuantizationType[type_name]
    block = gguf.GGML_QUANT_SIZES[kind][0]
    # The fewest columns, more rows than a workgroup takes, and more columns than it takes in one trip.
    for i, (rows, columns) in enumerate([(8, block), (70, max(block * 3, 45)), (6, 4352 + block)]):
        stored, numbers = random_gguf.random_rows(type_name, columns, 0.02)
        writer.add_tensor(f"{type_name.lower()}.{i}.weight", stored[:rows], raw_dtype=kind)
        writer.add_tensor(f"{type_name.lower()}.{i}.numbers", numbers[:rows])
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
