"""What `mlecheck.check` returns."""

from html import escape
from os import PathLike
from pathlib import Path

from mlecheck.errors import UsageError
from mlecheck.record.codec import load, to_json
from mlecheck.record.types import Record, Result
from mlecheck.views import files, markdown, terminal
lazy from mlecheck.engine.known import with_entries_added
lazy from mlecheck.views.html import page


class NotSaved(UsageError):
    """An output could not be written. The run is not lost: `report` holds it."""

    report: Report


class Report:
    """The outcome of a run. Print it, save it, or assert on it."""

    def __init__(self, record: Record, saved: files.Where = None) -> None:
        self.record = record
        self.saved = saved  # Where its JSON record is, for `mlecheck replay`.

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Report:
        """A report that was saved as JSON."""
        return cls(load(path), path)

    @property
    def ok(self) -> bool:
        """Whether something was judged, and nothing failed or broke."""
        return self.record.ok

    @property
    def results(self) -> list[Result]:
        return self.record.results

    @property
    def seed(self) -> int:
        return self.record.seed

    def save(self, path: str | PathLike[str]) -> None:
        """Write the HTML report, the JSON record or a Markdown summary, as the suffix says."""
        match Path(path).suffix.lower():
            case ".html" | ".htm":
                self.write(html=path)
            case ".md":
                files.write(path, markdown.summary([self.record]))
            case ".json":
                self.write(json=path)
            case _:
                raise UsageError(f"cannot tell what to write to {path}: end its name in .html, .json or .md")

    def write(self, html: files.Where = None, json: files.Where = None, known: files.Where = None) -> None:
        """Write the HTML report and the JSON record, whatever the names' suffixes, and add the failures to `known`.

        If one cannot be written, the others still are.
        """
        problems = []
        for path, text in (
            (json, lambda _: to_json(self.record) + "\n"),
            (html, lambda _: self._page()),
            (known, lambda path: with_entries_added(path, self.record)),
        ):
            if not path:
                continue
            try:
                files.write(path, text(path))
            except UsageError as error:
                problems.append(str(error))
            else:
                self.saved = json if path is json else self.saved
        if problems:
            not_saved = NotSaved("; ".join(problems))
            not_saved.report = self
            raise not_saved

    def assert_ok(self) -> None:
        """Raise `AssertionError`, with the findings, unless the subject conforms."""
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError(f"\n{self}")

    def __bool__(self) -> bool:
        """So that `assert mlecheck.check(...)` can fail."""
        return self.ok

    def __repr__(self) -> str:
        return terminal.text(self.record, self.saved)

    def _page(self) -> str:
        return page([self.record])

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles and script cannot touch the notebook's.
        return (
            f'<iframe title="mlecheck report" sandbox="allow-scripts" allow="clipboard-write" '
            f'style="width:100%;height:40rem;border:0" srcdoc="{escape(self._page())}"></iframe>'
        )
