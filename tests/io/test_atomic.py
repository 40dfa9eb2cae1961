import os

import pytest

from widemargin.io.atomic import check_outputs, check_writable, replacing, write_text


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "model"
    path.write_text("old")

    def write_half():
        with replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == ["model"]


@pytest.mark.posix
def test_a_link_stays_a_link_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "through")
    assert os.read(reader, 100) == b"through"
    assert pipe.is_fifo()
    os.close(reader)


@pytest.mark.parametrize(
    ("name", "kind"), [("no/such", FileNotFoundError), ("", IsADirectoryError)]
)
def test_an_unwritable_path_is_named_in_the_error(tmp_path, name, kind):
    with pytest.raises(kind) as caught:
        check_writable(tmp_path / name)
    assert caught.value.filename == str(tmp_path / name)
    assert not os.listdir(tmp_path)


def test_the_null_device_is_written_and_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_outputs([os.devnull, os.devnull], [])
    write_text(os.devnull, "lost")
    assert not os.path.isfile(os.devnull)
    assert not os.listdir()


@pytest.mark.skipif(os.name != "nt", reason="only Windows cannot replace an open file")
def test_a_file_that_is_open_is_refused_before_the_work(tmp_path):
    write_text(path := tmp_path / "out.csv", "old")
    with open(path), pytest.raises(PermissionError) as caught:
        check_writable(path)
    assert caught.value.filename == str(path)
    check_writable(path)
    assert (os.listdir(tmp_path), path.read_text()) == (["out.csv"], "old")


@pytest.mark.skipif(os.name != "nt", reason="names differ by case elsewhere")
def test_two_outputs_may_not_differ_only_in_case(tmp_path):
    with pytest.raises(ValueError, match="would be overwritten"):
        check_outputs([tmp_path / "out", tmp_path / "OUT"], [])
