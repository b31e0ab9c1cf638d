"""The markup in the sentences of records and verdicts: what stands between backticks is code."""

import re

from markupsafe import escape


def as_html(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))
