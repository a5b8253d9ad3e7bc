import pytest

from flaplab.files import atomic_write


def test_a_file_changes_only_once_it_is_whole(tmp_path):
    path = tmp_path / "new folder" / "a.npy"
    for content in b"first", b"second":
        with atomic_write(path) as partial:
            partial.write_bytes(content)
            assert partial.suffix == ".npy"  # or numpy would add it
            assert not path.exists() or path.read_bytes() == b"first"
        assert path.read_bytes() == content
    assert list(path.parent.iterdir()) == [path]


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def fail_halfway():
        with atomic_write(path) as partial:
            partial.write_bytes(b"ne")
            raise OSError("No space left on device")

    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(OSError, match="No space"):
        fail_halfway()
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
