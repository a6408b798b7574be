import errno
import os
import stat

import pytest

from fleet.host.durable import write_file


def fail_folders_with(monkeypatch, number):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fsync)


def test_a_disk_that_cannot_sync_a_folder_is_still_written_to(tmp_path, monkeypatch):
    fail_folders_with(monkeypatch, errno.EINVAL)
    write_file(tmp_path / "result", b"Done.")
    assert (tmp_path / "result").read_bytes() == b"Done."


def test_a_failed_sync_is_not_taken_for_a_durable_write(tmp_path, monkeypatch):
    fail_folders_with(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        write_file(tmp_path / "result", b"Done.")
