import shutil

import pytest
from sdk import attempt, run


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
