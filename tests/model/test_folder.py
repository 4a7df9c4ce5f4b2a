from pathlib import Path

import pytest

from crowdlearn.errors import InputError
from crowdlearn.model import folder


def write(path, text, candidate="01_ridge.py"):
    names = ["pipeline.py", "model.pkl", f"candidates/{candidate}", ".gitignore"]
    folder.write(path, {"format": 1, "text": text}, dict.fromkeys(names, text.encode()))


def test_force_replaces_only_what_was_written(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "candidates/mine.py").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        folder.check_writable(tmp_path, force=False)
    folder.check_writable(tmp_path, force=True)
    write(tmp_path, "new", candidate="01_svm.py")
    assert (tmp_path / "pipeline.py").read_text() == "new"
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert (tmp_path / ".gitignore").read_text().split() == ["old", "new"]
    assert {path.name for path in (tmp_path / "candidates").iterdir()} == {"01_svm.py", "mine.py"}


@pytest.mark.parametrize("name", ["pipeline.py", "report.html", "candidates/01_ridge.py"])
def test_force_never_replaces_the_users_work(tmp_path, name):
    write(tmp_path, "old")
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        folder.check_writable(tmp_path, force=True)


def test_what_could_not_be_written_later_is_refused_now(tmp_path):
    (tmp_path / "candidates").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    for path in (tmp_path, tmp_path / "link"):
        with pytest.raises(InputError):
            folder.check_writable(path, force=True)


def test_force_never_replaces_an_input(tmp_path):
    write(tmp_path, "old")
    with pytest.raises(InputError, match="is an input"):
        folder.check_writable(tmp_path, force=True, inputs=[tmp_path / "model.pkl"])


@pytest.mark.parametrize("moves", range(5))
def test_a_kill_while_files_move_leaves_a_whole_model(tmp_path, monkeypatch, moves):
    write(tmp_path, "old")
    replace, left = Path.replace, iter(range(moves))

    def replace_until_killed(path, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_killed)
        write(tmp_path, "new")
    assert folder.read_run(tmp_path)["text"] == "new"
    assert {(tmp_path / name).read_text() for name in ("pipeline.py", "model.pkl")} == {"new"}
