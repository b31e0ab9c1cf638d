import os
from pathlib import Path

import pytest

from mlecheck.errors import UsageError
from mlecheck.views.files import require_writable, write


@pytest.mark.parametrize(("name", "cause"), [("none/r.html", "does not exist"), (".", "it is a folder")])
def test_a_path_that_cannot_be_written_is_refused_with_its_cause(tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        require_writable(tmp_path / name)


def test_asking_leaves_nothing_behind(tmp_path):
    require_writable(tmp_path / "r.html")
    assert list(tmp_path.iterdir()) == []


def test_a_write_that_fails_halfway_leaves_the_earlier_report(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    report = tmp_path / "r.html"
    report.write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(UsageError, match="No space left"):
        write(report, "earlier and later")
    assert report.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [report]


@pytest.mark.parametrize("kind", [str, Path])
def test_standard_output_is_added_to_even_when_it_is_a_file(capfd, kind):
    print("earlier")
    write(kind("/dev/stdout"), "ℓ")
    assert capfd.readouterr().out == "earlier\nℓ"


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_a_link_and_its_targets_permissions_survive(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write(link, "ℓ")
    assert (link.is_symlink(), target.read_text("utf-8"), target.stat().st_mode & 0o777) == (True, "ℓ", 0o600)
