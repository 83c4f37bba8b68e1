"""Compiles the general kernels with NVIDIA's wheels of NVRTC, ptxas and nvFatbin, and writes them as C++.

    precompile.py find                           prints the folder that has the three, if any does
    precompile.py translate WHEELS SOURCE PTX    writes the PTX, which serves every architecture
    precompile.py assemble WHEELS PTX ARCH CUBIN
    precompile.py pack WHEELS OUTPUT CUBIN...    each CUBIN is named MODULE.ARCH.cubin, beside MODULE.ptx

If GK_PRECOMPILED names a folder, builds share their PTX and cubins through it.
"""

import ctypes
import hashlib
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).parents[2]
if sys.platform == "win32":
    NVRTC, FATBIN = "nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll", "nvidia/nvfatbin/bin/nvfatbin_120_0.dll"
else:
    NVRTC, FATBIN = "nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "nvidia/nvfatbin/lib/libnvfatbin.so.12"
PTXAS = "nvidia/cuda_nvcc/bin/ptxas" + (".exe" if sys.platform == "win32" else "")
OLDEST_ARCHITECTURE = "75"
# The options of core/backend/cuda/jit/compiler.cpp.
OPTIONS = ["--std=c++17", "--device-as-default-execution-space"]
MAY_FUSE = {"resample", "krylov"}
# The others get ptxas's quick mode, which takes a quarter of the time. Its code takes about 3 ms longer to
# start, and interprets expressions up to 1.6 times as slowly, though its butterflies are no slower.
FULLY_OPTIMISED = {"maps"}


def find() -> None:
    folders = [Path(name) for name in [os.environ.get("GK_NVRTC_WHEELS"), *sys.path] if name]
    found = [folder for folder in folders if all((folder / part).exists() for part in (NVRTC, PTXAS, FATBIN))]
    print(found[0].as_posix() if found else "", end="")


def strings(words: Sequence[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(words))(*(word.encode() for word in words))


def fetch(handle: ctypes.c_void_p, get_size: Callable[..., int], get: Callable[..., int]) -> bytes:
    size = ctypes.c_size_t()
    get_size(handle, ctypes.byref(size))
    data = ctypes.create_string_buffer(size.value)
    get(handle, data)
    return data.raw


def version_of(nvrtc: ctypes.CDLL) -> str:
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return f"{major.value}.{minor.value}"


def headers_of(text: str, found: dict[str, str]) -> dict[str, str]:
    for name in re.findall(r'(?m)^#include "(.*)"', text):
        if name not in found:
            found[name] = (ROOT / name).read_text()
            headers_of(found[name], found)
    return found


def ptx_of(nvrtc: ctypes.CDLL, source: Path, headers: dict[str, str], options: list[str]) -> bytes:
    program = ctypes.c_void_p()
    texts, names = strings(list(headers.values())), strings(list(headers))
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), source.read_bytes(), source.name.encode(), len(headers), texts, names
    )
    if nvrtc.nvrtcCompileProgram(program, len(options), strings(options)) != 0:
        log = fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
        sys.exit(f"NVRTC {version_of(nvrtc)} could not compile {source}:\n{log.decode()}")
    return without_unused_variables(fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX).rstrip(b"\0"))


def without_unused_variables(ptx: bytes) -> bytes:
    """NVRTC makes a variable of every constant, which the driver would set up as it loads the module."""
    uses = Counter(re.findall(rb"\w+", ptx))
    return re.sub(rb"(?m)^\.global \.align \d+ \.\w+ (\w+).*\n", lambda m: m[0] * (uses[m[1]] > 1), ptx)


def make_once(output: Path, recipe: object, make: Callable[[Path], object]) -> None:
    """Writes `output`, by `make` unless a build has followed the same recipe before."""
    store = Path(os.environ.get("GK_PRECOMPILED") or output.parent / "kept")
    kept = store / (hashlib.sha256(repr(recipe).encode()).hexdigest() + output.suffix)
    if not kept.exists():
        store.mkdir(parents=True, exist_ok=True)
        unfinished = kept.with_suffix(f".{os.getpid()}")
        make(unfinished)
        unfinished.replace(kept)
    output.write_bytes(kept.read_bytes())


def fusing_of(path: Path) -> str:
    return f"--fmad={str(path.stem in MAY_FUSE).lower()}"


def translate(wheels: Path, source: Path, ptx: Path) -> None:
    nvrtc = ctypes.CDLL(str(wheels / NVRTC))
    headers = headers_of(source.read_text(), {})
    options = [*OPTIONS, fusing_of(source), f"--gpu-architecture=compute_{OLDEST_ARCHITECTURE}"]
    recipe = Path(__file__).read_text(), version_of(nvrtc), options, source.read_text(), headers
    make_once(ptx, recipe, lambda path: path.write_bytes(ptx_of(nvrtc, source, headers, options)))


def assemble(wheels: Path, ptx: Path, architecture: str, cubin: Path) -> None:
    options = [fusing_of(ptx), f"--gpu-name=sm_{architecture}"]
    if ptx.stem not in FULLY_OPTIMISED:
        options.append("--Ofast-compile=min")
    command = [str(wheels / PTXAS), *options, str(ptx)]
    make_once(
        cubin,
        (options, ptx.read_text()),
        lambda path: subprocess.run([*command, "-o", str(path)], check=True),
    )


def fatbin_of(library: ctypes.CDLL, module: str, cubins: list[Path]) -> bytes:
    """The driver picks its GPU's code from a fatbin, and unpacks it. Drivers before 550 know only "speed"."""

    def check(result: int) -> None:
        if result != 0:
            sys.exit(f"nvFatbin could not pack {module} (error {result}).")

    handle = ctypes.c_void_p()
    options = ["-compress-all", "-compress-mode=speed"]
    check(library.nvFatbinCreate(ctypes.byref(handle), strings(options), len(options)))
    name = f"kernels/general/modules/{module}.cu".encode()
    for path in cubins:
        code, architecture = path.read_bytes(), path.suffixes[0][1:].encode()
        check(library.nvFatbinAddCubin(handle, code, ctypes.c_size_t(len(code)), architecture, name))
    ptx = cubins[0].with_name(f"{module}.ptx").read_bytes() + b"\0"
    check(
        library.nvFatbinAddPTX(
            handle, ptx, ctypes.c_size_t(len(ptx)), OLDEST_ARCHITECTURE.encode(), name, b""
        )
    )
    return fetch(handle, library.nvFatbinSize, library.nvFatbinGet)


def literal(data: bytes) -> str:
    escapes = [f"\\{byte:o}" for byte in range(256)]
    lines = (data[start : start + 4096] for start in range(0, len(data), 4096))
    return "\n".join('"' + "".join(map(escapes.__getitem__, line)) + '"' for line in lines)


def pack(wheels: Path, output: Path, cubins: list[Path]) -> None:
    text = '#include "core/backend/cuda/jit/shipped_code.hpp"\n\n'
    entries = []
    for module, some in groupby(cubins, lambda path: path.name.split(".")[0]):
        fatbin = fatbin_of(ctypes.CDLL(str(wheels / FATBIN)), module, list(some))
        text += f"alignas(16) static const char {module}[] =\n{literal(fatbin)};\n\n"
        entries.append(f'{{"{module}", {module}}}')
    version = version_of(ctypes.CDLL(str(wheels / NVRTC))) if cubins else ""
    text += "gk::cuda::ShippedCode gk::cuda::shipped_code() {\n"
    output.write_text(text + f'  return {{"{version}", {{{", ".join(entries)}}}}};\n}}\n')


def main(command: str, *words: str) -> None:
    if command == "find":
        find()
    elif command == "translate":
        translate(*map(Path, words))
    elif command == "assemble":
        assemble(Path(words[0]), Path(words[1]), words[2], Path(words[3]))
    else:
        pack(Path(words[0]), Path(words[1]), [Path(word) for word in words[2:]])


if __name__ == "__main__":
    main(*sys.argv[1:])
