import os
from pathlib import Path

import pytest

from chalkgrad.autograd.files import replacing


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "kept"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_links_and_permissions_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with replacing(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664)])
def test_a_new_file_is_made_in_its_own_folder_like_any_other(tmp_path, umask, mode):
    path, before = tmp_path / ("long" * 60), os.umask(umask)
    try:
        with replacing(path) as file:
            # On Windows, a file keeps the permissions of the folder that it was made in.
            assert Path(file.name).parent == tmp_path.resolve()
    finally:
        os.umask(before)
    assert (list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([path], mode)


def test_the_draft_of_a_private_file_is_private(tmp_path):
    (tmp_path / "private").touch(0o600)
    with replacing(tmp_path / "private") as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600


def test_two_writers_do_not_share_a_draft(tmp_path):
    path = tmp_path / "shared"
    with replacing(path) as last, replacing(path) as first:
        last.write(b"last")
        first.write(b"the first")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"last")


@pytest.mark.parametrize(("name", "cause"), [("no/file", "does not exist"), (".", "directory")])
def test_an_unwritable_path_names_the_cause(tmp_path, name, cause):
    with pytest.raises(OSError, match=f"cannot write.*{cause}"), replacing(tmp_path / name):
        pass
