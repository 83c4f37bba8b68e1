"""Where the packages and the tools are, and how a test runs a program."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLIENTS = Path(__file__).parent / "clients"
EXAMPLES = ROOT / "examples"
HEADERS = ROOT / "capi/include"
DIST = ROOT / "dist"
TOOLS = ROOT / "build/tools"
MINGW = "x86_64-w64-mingw32-"

VERSION = ".".join(re.findall(r"#define GK_VERSION_\w+ (\d+)", (HEADERS / "gk/base.h").read_text()))


def package(name):
    path = DIST / name.format(VERSION)
    assert path.exists(), f"{path} is missing. Run packaging/build first."
    return path


def declared_functions(headers):
    text = "".join(header.read_text() for header in headers.glob("gk/*.h"))
    return set(re.findall(r"GK_CALL\s+(gk_\w+)", text))


def checks_in(*sources):
    """The text of each method of a Java or C# client whose name starts with "check", by that name."""
    text = "".join(source.read_text() for source in sources)
    return dict(re.findall(r"static void ([Cc]heck\w+)(.*?)\n  }\n", text, re.DOTALL))


def attempt(*command, cwd="/", timeout=300, **variables):
    """Runs a program away from the checkout, with those variables set."""
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | {"LC_ALL": "C.UTF-8"} | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
    )


def run(*command, **options):
    """The output of a program that must succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command} exited with {result.returncode}:\n{result.stdout}"
    return result.stdout


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")
