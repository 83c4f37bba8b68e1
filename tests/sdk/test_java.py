"""The jar."""

import re
import shutil
import zipfile

import pytest
from sdk import CLIENTS, EXAMPLES, HEADERS, TOOLS, attempt, declared_functions, package, run, windows_path

CHECKS = CLIENTS / "java"
PASSED = f"{sum(file.read_text().count('static void check') for file in CHECKS.iterdir())} checks passed"


@pytest.fixture(scope="module")
def jar(folder):
    return shutil.copy(package("gk-{}.jar"), folder)


@pytest.fixture(scope="module")
def classes(folder, jar):
    run("javac", "-encoding", "UTF-8", "-cp", jar, "-d", folder / "classes", *CHECKS.iterdir())
    return folder / "classes"


def test_the_example_runs_from_the_module_path(jar):
    output = run("java", "--module-path", jar, "--add-modules", "gk", EXAMPLES / "java/Spectrum.java")
    assert output.startswith("440 Hz")


def test_the_binding_on_linux(jar, classes, tmp_path):
    output = run("java", "-Xcheck:jni", f"-Djava.io.tmpdir={tmp_path}", "-cp", f"{jar}:{classes}", "Checks")
    assert output.strip() == PASSED
    assert list(tmp_path.iterdir()) == []


def test_the_binding_on_windows(wine, jar, classes):
    java = TOOLS / "windows/Library/lib/jvm/bin/java.exe"
    assert PASSED in wine(java, "-cp", f"{windows_path(jar)};{windows_path(classes)}", "Checks")


@pytest.mark.parametrize(
    ("setting", "message"),
    [("os.arch=riscv64", "but this is Linux for riscv64"), ("java.io.tmpdir=/no/such", "Set java.io.tmpdir")],
)
def test_a_failure_to_load_is_explained(jar, classes, setting, message):
    assert message in attempt("java", f"-D{setting}", "-cp", f"{jar}:{classes}", "Checks").stdout


def test_every_function_is_within_reach(jar):
    names = zipfile.ZipFile(jar).namelist()
    assert [name for name in names if "SWIGTYPE" in name] == []
    reached = set(re.findall(r"public static .* (gk_\w+)\(", run("javap", "-cp", jar, "gk.Native")))
    handles = [name[3:-6] for name in names if re.fullmatch(r"gk/gk_\w+(?<!_options)\.class", name)]
    reached |= {f"{handle}_{verb}" for handle in handles for verb in ("retain", "release")}
    assert reached == declared_functions(HEADERS)
