"""Packs the programs, the tests and their libraries into one script, for a GPU machine with no network."""

from __future__ import annotations

import lzma
import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from . import dependencies
from .common import ROOT, DevError, output_of, project_files, run, say
from .testing import find_programs

LARGEST_BYTES = 64 << 20
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PROGRAMS = [
    "bin/spate",
    "bin/spate-hub",
    "bin/spate-bench-decode",
    "bin/spate-bench-detector",
    "bin/spate-bench-kernels",
]
# Words in the names of the test programs that use no device.
HOST_ONLY = [
    *("test_compiler_", "test_hub_", "_cmake", "_driver", "_browser", "_checker", "_tools_bench"),
    *("_conformance_cuda", "_editors", "_manual", "_format", "_faults", "_serve"),
]
# NVIDIA's Vulkan driver doesn't start without these, and a machine with no display often lacks them.
DRIVER_LIBRARIES = [
    *("libEGL.so.1", "libGLdispatch.so.0", "libXext.so.6", "libX11.so.6"),
    *("libxcb.so.1", "libXau.so.6", "libXdmcp.so.6"),
]

# Unpacks the archive that follows it, and hands over to on_gpu.py.
LAUNCHER = """#!/bin/sh
set -eu
folder=${SPATE_BUNDLE_DIR:-$(mktemp -d)}
[ -n "${SPATE_BUNDLE_DIR:-}" ] || trap 'rm -rf "$folder"' EXIT
mkdir -p "$folder"
tail -n +10 "$0" | python3 -c 'import lzma, shutil, sys
shutil.copyfileobj(lzma.open(sys.stdin.buffer), sys.stdout.buffer)' | tar -x -C "$folder"
PYTHONPATH="$folder/source/tools${PYTHONPATH:+:$PYTHONPATH}" python3 -m devtool.on_gpu "$@"
exit
"""


def _libraries(programs: list[Path], with_slang: bool) -> dict[str, Path]:
    """What the programs link or load from the toolchain. The machine brings the driver, NVRTC and the C library."""
    prefix = dependencies.toolchain()
    loaded = [prefix / "lib/libvulkan.so.1", prefix / "lib/libwgpu_native.so"]
    if with_slang:
        loaded += (dependencies.slang() / "lib").glob("libslang-*.so*")
    linked = re.findall(r"=> (.+) \(0x", output_of(["ldd", *programs, *loaded]))
    ours = [path for path in map(Path, linked) if path.resolve().is_relative_to(prefix.resolve())]
    return {path.name: path for path in [*ours, *loaded] if "nvrtc" not in path.name}


def _empty_icu_tables(library: Path) -> None:
    """They take 8 MiB packed, and serve only curl, for the names of hosts."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "tables.cpp"
        source.write_text(f"alignas(16) char icudt{library.suffix[1:]}_dat[64];")
        compiler = dependencies.toolchain() / "bin/x86_64-conda-linux-gnu-g++"
        run([compiler, "-shared", "-nostdlib", f"-Wl,-soname,{library.name}", source, "-o", library])


def _stage_speech(build: Path, folder: Path) -> None:
    """The references, and Kokoro's network without its weights."""
    shutil.copytree(dependencies.peer_modules(), folder / "source/tools", dirs_exist_ok=True)
    model = output_of([build / "bin/spate-hub", "pull", KOKORO]).strip()
    env = {**os.environ, "PYTHONPATH": str(dependencies.oracle_modules())}
    run([dependencies.oracle_python(), "-B", "-m", "tools.bench.speech.outline", model, folder / "share/kokoro"], env)


def _stage(build: Path, folder: Path, words: list[str], with_slang: bool) -> None:
    tests = set(find_programs(build, [])) - set(find_programs(build, HOST_ONLY))
    tests |= set(find_programs(build, ["_targets_cuda", "_listening", "_kokoro", "_hub_vision", "_hub_graph"]))
    tests &= set(find_programs(build, words))
    programs = [build / name for name in PROGRAMS] + sorted(tests)
    binaries = {folder / program.relative_to(build): program for program in programs}
    binaries |= {folder / "lib" / name: path for name, path in _libraries(programs, with_slang).items()}
    binaries |= {folder / "lib/driver" / name: dependencies.driver_libraries() / name for name in DRIVER_LIBRARIES}
    sources = {folder / "source" / path.relative_to(ROOT): path for path in project_files()}
    for target, path in (binaries | sources).items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    run([dependencies.toolchain() / "bin/x86_64-conda-linux-gnu-strip", *binaries])
    for library in folder.glob("lib/libicudata.so.*"):
        _empty_icu_tables(library)
    shutil.copytree(dependencies.oracle_modules() / "gguf", folder / "source/tools/gguf")
    shutil.copytree(dependencies.lexicons(), folder / "share/spate/misaki")
    if any("_hub_graph" in test.name for test in tests):
        shutil.copytree(dependencies.oracle_modules() / "onnx/backend/test/data/node", folder / "share/onnx-node-tests")
    _stage_speech(build, folder)
    if (outside := ROOT.parent / "shared/reference-kernels").is_dir():
        (folder / "shared/reference-kernels").mkdir(parents=True)
        for path in outside.iterdir():
            shutil.copyfile(path, folder / "shared/reference-kernels" / path.name)
        # Clang stays behind, so this goes compiled.
        package = folder / "shared/kokoro.spate"
        run([build / "bin/spate", "compile", outside / "kokoro.cu", "--no-kernel-files", "--package", package])


def bundle(build: Path, output: Path, words: list[str], with_slang: bool) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        staged, draft = Path(scratch) / "staged", Path(scratch) / "draft"
        _stage(build, staged, words, with_slang)
        # The programs share most of their bytes, which a dictionary larger than any one of them finds.
        filters = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 128 << 20, "nice_len": 273}]
        with draft.open("wb") as file:
            file.write(LAUNCHER.encode())
            with lzma.open(file, "wb", filters=filters) as packed, tarfile.open(fileobj=packed, mode="w|") as archive:
                for entry in sorted(staged.iterdir()):
                    archive.add(entry, entry.name)
        size = draft.stat().st_size
        if size > LARGEST_BYTES:
            raise DevError(f"the bundle has {size >> 20} MiB of {LARGEST_BYTES >> 20}; name the tests that it needs")
        draft.chmod(0o755)
        draft.replace(output)
    say(f"Wrote {output} ({size >> 20} MiB). Copy it to the GPU machine, and run it there.")
