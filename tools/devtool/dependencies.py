"""The pinned dependencies, installed once into the user's cache folder."""

from __future__ import annotations

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from . import licences
from .common import DevError, cache_folder, digest, run, say

# conda-forge packages. Each list is a prefix of its own, so that the demo fetches neither linters nor PyTorch.
TOOLCHAIN = """
    gxx_linux-64=15.3 cmake=4.4 ninja=1.13 ccache=4.14 mold=2.40 python=3.11 pip=26
    spirv-tools=2026.2 spirv-headers=1.4.350 glslang=16.6
    libvulkan-headers=1.4.341 libvulkan-loader=1.4.341 vulkan-memory-allocator=3.3
    vulkan-validation-layers=1.4.341 mesa-lavapipe=26.1.6
    wgpu-native=27.0.4 webgpu-headers=0.0.0.2024.11.12.bac5208
    cuda-nvrtc-dev=13.0 cuda-cudart-dev=13.0
    gtest=1.17 gmock=1.17 cli11=2.7 nlohmann_json=3.12 fmt=12.2 xxhash=0.8
    cpp-httplib=0.43 libcurl=8.23 openssl=3.6 pcre2=10.47 libutf8proc=2.11 avahi=0.8 prometheus-cpp=1.3
    libsndfile=1.2 mpg123=1.33 soxr=0.1 libonnx=1.22 libjpeg-turbo=3.2 libpng=1.6 libwebp-base=1.6
"""
CLANG = "clangdev=22.1.0 llvmdev=22.1.0"
LINTERS = "clang-tools=22.1.0 clang-22=22.1.0 ruff=0.16.9 mypy=2.3.0"
ORACLES = """
    python=3.12 pytorch-cpu=2.13 transformers=5.17 numpy=2 jinja2=3.1 openai=2.29 prometheus_client=0.26 zeroconf=0.147
    onnxruntime=1.24 pysoundfile=0.14 librosa=1.0 pillow=12.3 torchvision=0.28
    pyclipper=1.4 shapely=2.2 omegaconf=2.3 colorlog=6.12 requests=2 six=1
"""
DRIVER_SUPPORT = "libegl=1.7 xorg-libxext=1.3"

RATTLER = "py-rattler==0.30.0"
ORACLE_WHEELS = "gguf==0.19.0 onnx==1.20.1 ml_dtypes==0.5.4 rapidocr==3.10.0 opencv-python-headless==5.1.0.95"
# Where transformers finds librosa, it imports soxr too.
PEER_WHEELS = """
    kokoro==0.9.4 loguru==0.8.0 attrs==25.4.0
    librosa==1.0.0 soxr==1.2.0 decorator==5.3.1 pooch==1.9.0 platformdirs==4.13.0
"""
SLANG_WHEEL = "slangpy==0.43.1"
SLANG_SHA256 = "9e8b30da997ec58a9c76b9691be2ebabebe7e0a405831a064e67b4a317ce4138"
MISAKI_WHEEL = "misaki==0.9.4"
MISAKI_SHA256 = "90e2eeb169786c014c429e5058d2ea6bcd02d651f2a24450ba6c9ffc0f8da15a"

# conda-forge has neither. Both are used as headers and static libraries, so unpacking them is enough.
DEBIAN_LIBRARIES = "libspirv-cross-c-shared-dev libvalijson-dev"


def _install_once(name: str, recipe: str, install: Callable[[Path], None]) -> Path:
    """Installs unless the same recipe has run to its end before. One process does so at a time."""
    folder = cache_folder() / name
    stamp = folder / "spate-recipe"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == digest(recipe):
            return folder
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            raise DevError("the pinned dependencies are for Linux on x86-64; docs/building.md shows plain CMake")
        say(f"Installing the {name} into {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        stamp.write_text(digest(recipe))
    return folder


def _install_rattler(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        python = Path(sys.executable)
        if subprocess.run([python, "-m", "pip", "--version"], capture_output=True, check=False).returncode != 0:
            if subprocess.run([python, "-m", "venv", scratch], capture_output=True, check=False).returncode != 0:
                raise DevError("this Python has neither pip nor venv; install one of them, or micromamba")
            python = Path(scratch) / "bin/python"
        run([python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--target", folder, RATTLER])


def _conda_prefix(name: str, packages: str) -> Path:
    def install(prefix: Path) -> None:
        if micromamba := shutil.which("micromamba"):
            options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
            places: list[str | Path] = ["--root-prefix", cache_folder() / "mamba", "--prefix", prefix]
            run([micromamba, "create", *options, *places, *packages.split()])
            return
        rattler = _install_once("rattler", RATTLER + sys.version, _install_rattler)
        script = Path(__file__).with_name("rattler_install.py")
        run([sys.executable, script, prefix, *packages.split()], {**os.environ, "PYTHONPATH": str(rattler)})

    return _install_once(name, " ".join(packages.split()), install)


def toolchain() -> Path:
    return _conda_prefix("toolchain", TOOLCHAIN)


def clang() -> Path:
    """Clang's libraries, which parse CUDA. They need another LLVM than lavapipe does."""
    return _conda_prefix("clang", CLANG)


def linters() -> Path:
    return _conda_prefix("linters", LINTERS)


def driver_libraries() -> Path:
    return _conda_prefix("driver-support", DRIVER_SUPPORT) / "lib"


def oracle_python() -> Path:
    """A Python with the independent references that the tests compare with."""
    return _conda_prefix("oracles", ORACLES) / "bin/python"


def _modules(name: str, wheels: str) -> Path:
    def install(folder: Path) -> None:
        wanted = ["--only-binary=:all:", "--python-version=3.12", "--no-deps", "--target", str(folder)]
        run([toolchain() / "bin/python", "-m", "pip", "install", "--quiet", *wanted, *wheels.split()])

    return _install_once(name, wheels, install)


def oracle_modules() -> Path:
    """For that Python's path: `gguf`, `onnx` with its node tests, and `rapidocr`, from their makers' wheels."""
    return _modules("oracle-modules", ORACLE_WHEELS)


def peer_modules() -> Path:
    """What a GPU machine seldom has: Kokoro's PyTorch package, and librosa, which Parakeet's reference needs."""
    return _modules("peer-modules", PEER_WHEELS)


def _extract_wheel(requirement: str, sha256: str, scratch: str) -> None:
    wanted = ["--python-version=3.12", "--platform=manylinux_2_34_x86_64", "--only-binary=:all:", "--no-deps"]
    run([toolchain() / "bin/python", "-m", "pip", "download", "--quiet", *wanted, "--dest", scratch, requirement])
    wheel = next(Path(scratch).glob("*.whl"))
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != sha256:
        raise DevError(f"{wheel.name} doesn't have the pinned SHA-256")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch)


def _unpack_slang(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _extract_wheel(SLANG_WHEEL, SLANG_SHA256, scratch)
        unpacked = Path(scratch) / "slangpy"
        (folder / "lib").mkdir(parents=True)
        shutil.move(unpacked / "include", folder / "include")
        shutil.move(next(Path(scratch).glob("slangpy-*.dist-info/licenses/LICENSE")), folder)
        for pattern in ("libslang-compiler.so*", "libslang-gl*.so", "slang-standard-module-*"):
            for path in unpacked.glob(pattern):
                shutil.move(path, folder / "lib")


def slang() -> Path:
    """Slang's compiler library, headers and licence, out of its makers' wheel."""
    return _install_once("slang", f"{SLANG_WHEEL} {SLANG_SHA256}", _unpack_slang)


def _unpack_lexicons(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _extract_wheel(MISAKI_WHEEL, MISAKI_SHA256, scratch)
        folder.mkdir()
        for name in ("us_gold", "us_silver", "gb_gold", "gb_silver"):
            shutil.move(Path(scratch) / f"misaki/data/{name}.json", folder)
        shutil.move(next(Path(scratch).glob("misaki-*.dist-info/licenses/LICENSE")), folder)


def lexicons() -> Path:
    """misaki's English lexicons and their licence, out of its makers' wheel."""
    return _install_once("lexicons", MISAKI_WHEEL + MISAKI_SHA256, _unpack_lexicons)


def _unpack_debian_libraries(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # With lists and a cache of its own, apt needs no root and leaves the system's alone.
        (Path(scratch) / "lists/partial").mkdir(parents=True)
        settings = [f"Dir::State::Lists={scratch}/lists", f"Dir::Cache={scratch}", "APT::Sandbox::User=root"]
        apt = ["apt-get", "-qq", *(f"--option={setting}" for setting in settings)]
        run([*apt, "update"])
        run(["env", "--chdir", scratch, *apt, "download", *DEBIAN_LIBRARIES.split()])
        folder.mkdir()
        for package in Path(scratch).glob("*.deb"):
            run(["dpkg-deb", "--extract", package, folder])


def debian_libraries() -> list[Path]:
    """The prefix of SPIRV-Cross and of the tests' JSON Schema validator; or none, where apt can't get them."""
    if not shutil.which("apt-get"):
        return []
    try:
        return [_install_once("debian-libraries", DEBIAN_LIBRARIES, _unpack_debian_libraries) / "usr"]
    except DevError as error:
        say(f"Going on without SPIRV-Cross, so without the targets msl, hlsl and glsl: {error}")
        return []


def licence_texts() -> Path:
    prefixes, debian = [toolchain(), clang()], debian_libraries()
    records = sorted(path.name for prefix in prefixes for path in prefix.glob("conda-meta/*.json"))
    recipe = f"{records} {SLANG_WHEEL} {debian} {Path(licences.__file__).read_text()}"
    return _install_once("licences", recipe, lambda folder: licences.gather(folder, prefixes, slang(), debian))


def try_to_install_test_programs() -> None:
    """The tests that need one count as skipped where it can't be had."""
    path = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin"
    packages = {"chromium": "chromium", "nginx": "nginx-light", "ip": "iproute2", "espeak-ng": "espeak-ng"}
    packages["systemd-analyze"] = "systemd"
    missing = [package for program, package in packages.items() if not shutil.which(program, path=path)]
    if not missing or os.geteuid() != 0 or not shutil.which("apt-get"):
        return
    quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    try:
        run(["apt-get", "update", "-qq"], quiet)
        run(["apt-get", "install", "-qq", "--yes", "--no-install-recommends", *missing], quiet)
    except DevError as error:
        say(f"Going on without {', '.join(missing)}: {error}")
