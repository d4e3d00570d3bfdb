"""The shipped catalogues hold every text of today's source."""

import gettext
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import aitools

PACKAGE = Path(aitools.__file__).parent


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    if not shutil.which("xgettext"):
        pytest.skip("No gettext. Install it with your system's package manager.")
    copy = shutil.copytree(PACKAGE, tmp_path_factory.mktemp("locale") / "aitools")
    command = [sys.executable, "-P", "-m", "django", "makemessages", "--all", "--no-location"]
    subprocess.run(
        command, cwd=copy, check=True, env={"PATH": Path(shutil.which("xgettext")).parent}
    )
    return copy


def texts_of(file):
    with file.open("rb") as stream:
        return {key: text for key, text in gettext.GNUTranslations(stream)._catalog.items() if key}


@pytest.mark.parametrize("language", ["de", "fr"])
def test_each_text_is_translated_and_compiled(extracted, language):
    catalogue = Path("locale", language, "LC_MESSAGES", "django.po")
    for lacking in ("--untranslated", "--only-fuzzy"):
        command = ["msgattrib", lacking, "--no-obsolete", extracted / catalogue]
        assert subprocess.check_output(command, text=True) == ""

    compiled = extracted / "fresh.mo"
    subprocess.run(["msgfmt", "--check", "-o", compiled, extracted / catalogue], check=True)
    assert texts_of(PACKAGE / catalogue.with_suffix(".mo")) == texts_of(compiled)
