"""Gathers the pinned dependencies' licences, for the installed package to carry."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

# These end up inside the programs, or inside Slang's plug-ins. No carried library's name points to them.
COMPILED_IN = {
    "clangdev",
    "cli11",
    "cpp-httplib",
    "cuda-cudart-dev",
    "glslang",
    "libvulkan-headers",
    "llvmdev",
    "nlohmann_json",
    "spirv-headers",
    "vulkan-memory-allocator",
    "webgpu-headers",
    "xxhash",
}


def _describe(folder: Path, summary: str, libraries: Iterable[Path], *, compiled_in: bool = False) -> None:
    """`spate_carry_licences` reads this file to tell whether the package holds any of the dependency."""
    names = sorted({path.name for path in libraries if re.search(r"\.(a|so[.0-9]*)$", path.name)})
    lines = [summary, *(["compiled in"] if compiled_in else []), *names]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ABOUT").write_text("".join(f"{line}\n" for line in lines))


def _gather_from_conda(prefix: Path, into: Path) -> None:
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        folder = into / record["name"]
        if folder.exists():
            continue
        files = [Path(name) for name in record["files"]]
        _describe(
            folder,
            f"{record['name']} {record['version']}: {record.get('license')}",
            (file for file in files if file.parent in (Path("lib"), Path("targets/x86_64-linux/lib"))),
            compiled_in=record["name"] in COMPILED_IN,
        )
        if (texts := Path(record["extracted_package_dir"]) / "info/licenses").is_dir():
            shutil.copytree(texts, folder, dirs_exist_ok=True)
        for file in files:
            if file.is_relative_to("share/licenses"):
                shutil.copy(prefix / file, folder)


def gather(into: Path, conda_prefixes: Iterable[Path], slang: Path, debian_prefixes: Iterable[Path]) -> None:
    """Makes a folder for each dependency."""
    for prefix in conda_prefixes:
        _gather_from_conda(prefix, into)
    _describe(into / "slang", "slang: Apache-2.0 WITH LLVM-exception", (slang / "lib").iterdir())
    shutil.copy(slang / "LICENSE", into / "slang")
    for prefix in debian_prefixes:
        _describe(into / "spirv-cross", "spirv-cross: Apache-2.0", [], compiled_in=True)
        shutil.copy(prefix / "share/doc/libspirv-cross-c-shared-dev/copyright", into / "spirv-cross")
