"""Writes whole.gguf, and the same as a split of three files, with the `gguf` package: gguf_oracle.py FOLDER."""

import sys
from pathlib import Path

import gguf
import numpy as np

for name, options in [("whole", {}), ("split", {"split_max_tensors": 1})]:
    writer = gguf.GGUFWriter(Path(sys.argv[1]) / f"{name}.gguf", "test", **options)
    if name == "whole":
        writer.add_custom_alignment(64)
    writer.add_uint8("test.u8", 200)
    writer.add_int16("test.i16", -3)
    writer.add_uint64("test.u64", 2**40)
    writer.add_float32("test.f32", 0.25)
    writer.add_float64("test.nan", float("nan"))
    writer.add_bool("test.flag", True)
    writer.add_array("test.words", ["é", "two"])
    writer.add_array("test.numbers", [1, -2])
    writer.add_tensor("floats", np.arange(6, dtype=np.float32).reshape(2, 3))
    writer.add_tensor("exotic", np.zeros((1, 110), np.uint8), raw_dtype=gguf.GGMLQuantizationType.Q3_K)
    writer.add_tensor("blocks", np.full((16, 68), 7, np.uint8), raw_dtype=gguf.GGMLQuantizationType.Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
