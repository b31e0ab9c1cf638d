import pytest
from running import python, write

from mlecheck.subjects.targets import definition


@pytest.mark.parametrize(
    ("line", "folder", "file"),
    [("from neighbour import VALUE", ".", "package/my.py"), ("from .neighbour import VALUE", "package", "my.py")],
)
def test_a_reproducer_imports_the_neighbours_of_a_file_in_a_package(tmp_path, monkeypatch, line, folder, file):
    (package := tmp_path / "package").mkdir()
    write(package / "__init__.py", "")
    write(package / "neighbour.py", "VALUE = 7")
    write(package / "my.py", f"{line}\ndef own(): return VALUE")
    monkeypatch.chdir(tmp_path / folder)
    source = definition(f"{file}:own")
    done = python("-c", f"{source}\nprint(fit())")
    assert done.stdout == "7\n", done.stderr
    assert str(tmp_path) not in source
