"""Has NumPy write the files that npy_test.cpp feeds to `spate run`, and read those that it saves."""

import sys
from pathlib import Path

import numpy as np

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def write(folder: Path) -> None:
    """Every file in `good` holds 0 to 23, in C's order."""
    good = folder / "good"
    good.mkdir()
    counting = np.arange(24).reshape(2, 3, 4)
    for dtype in DTYPES:
        for label, byte_order in (("little", "<"), ("big", ">")):
            np.save(good / f"{dtype} {label}.npy", counting.astype(byte_order + dtype))
            np.save(good / f"{dtype} {label} ↓.npy", np.asfortranarray(counting.astype(byte_order + dtype)))
    for version in (1, 2, 3):
        with (good / f"version {version}.npy").open("wb") as file:
            np.lib.format.write_array(file, counting, version=(version, 0))

    others = {
        "bool": np.array([True, False]),
        "scalar": np.array(-2.5),
        "empty": np.zeros((0, 3)),
        "negative": np.array([1, -128], "i1"),
        "huge": np.array([1, 1e300]),
        "raw": np.array([0x3FC0], "<u2").view("V2"),
        "rows": np.zeros((4, 3), "f4"),
        "complex": np.zeros(2, "c8"),
        "text": np.array(["a"]),
        "objects": np.array([{}]),
        "dates": np.zeros(1, "datetime64[s]"),
        "records": np.zeros(1, [("a", "f4")]),
    }
    for name, array in others.items():
        np.save(folder / f"{name}.npy", array)
    np.savez(folder / "archive.npz", x=counting)


def describe(paths: list[str]) -> None:
    for path in paths:
        array = np.load(path)
        print(array.dtype, array.shape, array.ravel().tolist()[-2:])


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]))
    else:
        describe(sys.argv[2:])
