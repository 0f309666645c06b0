from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from infer.errors import InputError
from infer.files import check_writable, remove_drafts, safe_name, write_files


def test_folders_are_made_and_no_draft_stays(tmp_path):
    write_files({tmp_path / "a" / "b" / "c.json": b"1"})
    assert [(p.name, p.read_bytes()) for p in (tmp_path / "a" / "b").iterdir()] == [
        ("c.json", b"1")
    ]


def test_a_full_disk_leaves_the_old_files(tmp_path, monkeypatch):
    first, second = tmp_path / "first", tmp_path / "second"
    first.write_text("old")
    write = Path.write_bytes

    def fill_up(path, content):
        write(path, content[:1])
        if "second" in path.name:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(InputError, match="second: No space left"):
        write_files({first: b"new", second: b"new"})
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("first", "old")]


def test_a_link_and_its_permissions_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_files({link: b"new"})
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("folder", "is a folder"), ("file/x", "is a file, not a folder"), ("x" * 300, "too long")],
)
def test_impossible_places_are_named(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name)


def test_only_the_named_drafts_are_removed(tmp_path):
    kept = {".b.json.0123456789ab.part", "a.json", ".a.json.mine.part"}
    for name in {*kept, ".a.json.0123456789ab.part"}:
        (tmp_path / name).touch()
    remove_drafts(tmp_path, "a.")
    assert {path.name for path in tmp_path.iterdir()} == kept


@given(st.text() | st.text("./\\a\0"))
def test_a_safe_name_stays_in_its_folder(text):
    assert (Path("/folder") / safe_name(text)).resolve().parent == Path("/folder")
