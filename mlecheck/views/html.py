"""The HTML report."""

from collections.abc import Sequence
from html import escape

from mlecheck.record.types import Record
from mlecheck.views.terminal import text


def page(records: Sequence[Record]) -> str:
    body = "".join(f"<pre>{escape(text(record))}</pre>" for record in records)
    return f'<!doctype html><html lang="en"><meta charset="utf-8"><title>mlecheck</title>{body}</html>'
