"""The NuGet package."""

import shutil

import pytest
from sdk import CLIENTS, DIST, EXAMPLES, HEADERS, TOOLS, declared_functions, run, windows_path

CHECKS = CLIENTS / "csharp"
PASSED = f"{sum(file.read_text().count('static void Check') for file in CHECKS.iterdir())} checks passed"


def build(source, folder):
    """Builds a copy of a project, for any platform, with dist/ as its only feed."""
    project = shutil.copytree(source, folder / source.parent.name)
    shutil.copy(EXAMPLES / "csharp/Spectrum.csproj", project)
    options = ["--source", DIST, "--disable-build-servers", "-p:AllowUnsafeBlocks=true", "--output", "out"]
    run("dotnet", "build", *options, cwd=project, NUGET_PACKAGES=folder / "packages")
    return project / "out/Spectrum.dll"


@pytest.fixture(scope="module")
def checks(folder):
    return build(CHECKS, folder)


def test_the_example_runs(folder):
    assert run("dotnet", build(EXAMPLES / "csharp", folder)).startswith("440 Hz")


def test_the_binding_on_linux(checks):
    assert run("dotnet", checks).strip() == PASSED


def test_the_binding_on_windows(wine, checks):
    # Wine needs its mscoree to map an assembly, and has no ICU.
    variables = {"WINEDLLOVERRIDES": "mshtml=", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1}
    assert PASSED in wine(TOOLS / "windows/dotnet/dotnet.exe", windows_path(checks), **variables)


def test_every_function_is_within_reach(checks):
    assert set(run("dotnet", checks, "--functions").split()) == declared_functions(HEADERS)
