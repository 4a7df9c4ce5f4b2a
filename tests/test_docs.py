"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from crowdlearn.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "pages, languages, printed",
    [
        (["fitting"], "python", "def build_pipeline"),
        (["getting-started", "deployment"], "python|sh", '"comparison"'),
    ],
    ids=["fitting", "getting-started"],
)
def test_the_examples_run(pages, languages, printed, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text, names = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages), {}
    for language, code in re.findall(rf"```({languages})\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            subprocess.run(["sh", "-ec", code], check=True)
    assert printed in capfd.readouterr().out


def test_the_reference_names_every_command():
    text = (ROOT / "docs/reference.md").read_text()
    assert set(re.findall(r"^\| `(\w+) [A-Z\[.]", text, re.MULTILINE)) == set(
        get_command(app).commands
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
