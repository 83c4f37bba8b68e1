import os
import shutil
from pathlib import Path

import pytest
from sdk import CLIENTS, ROOT, attempt, run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Everything is installed, built and run under a path with spaces and accents."""
    path = tmp_path_factory.mktemp("sdk") / "déjà vu"
    path.mkdir()
    yield path
    shutil.rmtree(path)


class Wine:
    """A new Windows machine."""

    def __init__(self, prefix):
        self.drive = prefix / "drive_c"
        self.variables = {
            "WINEPREFIX": prefix,
            "WINEDEBUG": "-all",
            # No Mono, no browser, no menus on the host, and Microsoft's C runtime where a program brings it.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b",
            "DISPLAY": "",
        }

    def __call__(self, *command, **options):
        return run("wine", *command, **(self.variables | options))

    def start(self):
        # Wine's services outlive the program that starts them, and must not hold a test's pipe open.
        self.variables["WINEPREFIX"].mkdir()
        for command in ("wineserver --persistent", "wine wineboot --init"):
            run("sh", "-c", f"{command} >/dev/null 2>&1", **self.variables)

    def stop(self):
        attempt("wineserver", "--kill", **self.variables)
        attempt("wineserver", "--wait", **self.variables)


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("wine") / "prefix"
    machine = Wine(prefix)
    try:
        machine.start()
        yield machine
    finally:
        machine.stop()
        shutil.rmtree(prefix)


@pytest.fixture
def with_gpu(folder):
    """How to run a client that launches advance.cu: on this machine's GPU, or else on the stand-in driver."""
    shutil.copy(CLIENTS / "advance.cu", folder)
    if shutil.which("nvidia-smi"):
        return {"cwd": folder}
    standin = Path(os.environ.get("GK_TEST_STANDIN", ROOT / "build/tests/lib/libgk_standin.so"))
    if not standin.exists():
        pytest.skip("there is no GPU, and tests/run has not built the stand-in driver")
    (folder / "twin.cpp").write_text(
        '#include "twin.cuh"\n#include "advance.cu"\nbool _ = gk_offer(advance);'
    )
    options = ["-std=c++17", "-shared", "-fPIC", "-DSIGN=-1", "-I", ROOT / "tests/standin"]
    run("c++", *options, "twin.cpp", "-o", "twin.so", cwd=folder)
    return {"cwd": folder, "GK_CUDA_DRIVER": standin, "GK_STANDIN_TWIN": folder / "twin.so"}
