"""Installing outside the checkout, and running on the oldest and newest versions that pyproject.toml admits."""

import glob
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import checkout

pytestmark = pytest.mark.install
CORE = ["tests/test_cases.py", "tests/test_engines.py", "tests/test_files.py", "tests/test_frames.py"]
CORE += ["tests/test_model.py", "tests/test_parity.py", "tests/test_settings.py", "tests/test_sklearn.py"]
CORE += ["tests/test_methods.py", "tests/test_time.py"]
CORE += ["tests/test_cli.py", "tests/test_generated.py::test_generated_files_are_up_to_date"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


def uv(*arguments):
    run(sys.executable, "-m", "uv", *arguments)


def environment(folder, *requirements, python=sys.executable):
    uv("venv", "--python", python, folder / "env")
    uv("pip", "install", "--python", folder / "env", *requirements)
    return folder / "env/bin"


def newest_python():
    """The newest CPython 3 on this machine's PATH or under pyenv."""
    folders = [*os.get_exec_path(), *glob.glob(os.path.expanduser("~/.pyenv/versions/*/bin"))]
    found = (Path(folder, f"python3.{minor}") for minor in range(19, 10, -1) for folder in folders)
    return next(
        path for path in found if path.exists() and not subprocess.run([path, "-V"], capture_output=True).returncode
    )


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_command_works_outside_the_checkout(origin, git_url, tmp_path):
    requirement = f"git+{git_url}"
    if origin == "wheel":
        checkout.as_repository(tmp_path / "source")
        uv("build", tmp_path / "source", "--out-dir", tmp_path / "dist")
        shutil.rmtree(tmp_path / "source")
        [requirement] = tmp_path.glob("dist/*.whl")
    sqlte, flags = environment(tmp_path, requirement) / "sqlte", ["in.csv", "--target=y", "--feature=zip"]
    (tmp_path / "in.csv").write_text("zip,y\n" + "a,1\na,0\n" * 2)
    encoded = run(sqlte, "encode", *flags, "--holdout=loo", "--smoothing=0", cwd=tmp_path)
    assert [round(float(line[4:]), 2) for line in encoded.split()[1:]] == [0.33, 0.67] * 2
    for command in (["tune", "--report=report.html"], ["check"], ["fit", "-o", "model"]):
        run(sqlte, *command, *flags, cwd=tmp_path)


@pytest.mark.parametrize("versions", ["lowest", "newest"])
def test_the_versions_admitted(versions, tmp_path):
    checkout.as_repository(source := tmp_path / "source")
    options = ["--resolution", "lowest-direct"] if versions == "lowest" else []
    python = sys.executable if versions == "lowest" else newest_python()
    programs = environment(tmp_path, *options, "--editable", f"{source}[test]", python=python)
    assert " passed" in run(programs / "pytest", "-q", "-x", *CORE, cwd=source)
