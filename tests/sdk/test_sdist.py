import os
import sys

from sdk import CLIENTS, TOOLS, VERSION, package, run


def test_the_sdist_builds_and_runs(folder):
    python = folder / "bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    # Only the system's programs, so that the build must bring its own. Not optimising halves the time.
    run(
        *(sys.executable, "-m", "pip", "--python", python, "install", package("gk-{}.tar.gz")),
        *("--no-index", "--find-links", TOOLS / "wheels", "--no-cache-dir", "--no-compile"),
        *("--config-settings", "cmake.build-type=None"),
        timeout=3000,
        PATH=os.defpath,
    )
    assert run(python, CLIENTS / "with_gk.py").startswith(f"right with gk {VERSION}")
