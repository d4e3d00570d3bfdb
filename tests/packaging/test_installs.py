"""Installs the package as a user would, and runs a job in a new project outside the checkout.

Each project is what `startproject` writes, with the files in projects/ laid over it.
"""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.packaging.commands import CHECKOUT, UV, run

PROJECTS = Path(__file__).parent / "projects"
NO_BYTECODE = shutil.ignore_patterns("__pycache__")

pytestmark = pytest.mark.timeout(900)


class Project:
    def __init__(self, folder, requirement, files):
        self.folder = folder
        run(*UV, "venv", "--python", sys.executable, "env", cwd=folder)
        run(*UV, "pip", "install", "--python", "env", requirement, cwd=folder)
        self.python("-m", "django", "startproject", "mysite", ".")
        for source in ("common", files):
            shutil.copytree(PROJECTS / source, folder, dirs_exist_ok=True, ignore=NO_BYTECODE)
        # As the installation guide has it: lines at the end of the settings.
        with (folder / "mysite" / "settings.py").open("a") as settings:
            for source in ("common", files):
                settings.write((PROJECTS / source / "settings.txt").read_text())

    def python(self, *arguments, status=0):
        return run(self.folder / "env/bin/python", *arguments, cwd=self.folder, status=status)

    def manage(self, *arguments, status=0):
        return self.python("manage.py", *arguments, status=status)

    def installed_files(self):
        (package,) = self.folder.glob("env/lib/*/site-packages/aitools")
        return files_in(package)


def files_in(package):
    paths = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {str(path.relative_to(package)) for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository with the files as they are now, committed or not."""
    if not shutil.which("git"):
        pytest.skip("Install git to test an install from a git URL.")
    folder = tmp_path_factory.mktemp("repository")
    for name in ("aitools", "demo"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=NO_BYTECODE)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        run("git", *command, cwd=folder)
    return f"git+{folder.as_uri()}"


def test_the_wheel_holds_the_whole_app_and_nothing_else(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == {f"aitools/{name}" for name in files_in(CHECKOUT / "aitools")}
    assert "aitools/py.typed" in names


def test_the_wheel_in_a_project_with_only_the_admin(wheel, tmp_path):
    project = Project(tmp_path, wheel, "admin_only")
    assert not list(tmp_path.glob("env/lib/*/site-packages/cms"))
    project.manage("makemigrations", "shop")

    checked = project.python("-X", "importtime", "manage.py", "check", "--fail-level", "WARNING")
    imported = {line.rpartition("|")[2].strip() for line in checked.splitlines()}
    assert "aitools.conf" in imported and "openai" not in imported

    project.manage("aitools_starttool", "shop", "count_words")
    assert "Ran 2 tests" in project.manage("test", "shop")

    assert "Run manage.py migrate." in project.manage("aitools_doctor", "--offline", status=1)
    project.manage("migrate")
    assert "The job is done." in project.manage("shell", "-c", "import job")


def test_a_git_url_in_a_project_with_django_cms(git_url, tmp_path):
    project = Project(tmp_path, f"django-aitools[cms] @ {git_url}", "with_cms")
    # The same files as in the wheel, so what either test shows holds for both ways to install.
    assert project.installed_files() == files_in(CHECKOUT / "aitools")
    project.manage("migrate")
    assert "The job is done." in project.manage("shell", "-c", "import job")
