import os
import subprocess
import sys

from tests.conftest import ROOT

COMMAND = "import typer; from ecgpipe.console import run; run(lambda: typer.echo('\\u5fc3 \\xe9.csv'))"


def test_any_name_can_be_redirected_under_a_windows_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", COMMAND], capture_output=True, cwd=ROOT, env=environment)
    assert (done.returncode, done.stdout.decode("cp1252").strip()) == (0, "\\u5fc3 é.csv")
