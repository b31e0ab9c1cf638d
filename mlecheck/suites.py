"""`mlecheck.suite`: a check as pytest items, one for each task."""

from collections.abc import Callable
from typing import Any

from mlecheck.api import Fitter
from mlecheck.views.files import Where
lazy from mlecheck.core.model import Model


def suite(
    subject: Fitter = None,
    family: str | Model | None = None,
    *,
    html: Where = None,
    json: Where = None,
    write_known: Where = None,
    **options: Any,
) -> Callable[..., None]:
    """A test function: assign it to a name that starts with `test_`. The options are those of `check`.

    Nothing runs until pytest collects it. The seed is fixed, unless `--mlecheck-seed` gives another.
    """

    def test(self: Any = None, /, *, mlecheck_task: Callable[[], None]) -> None:  # It may stand in a class.
        mlecheck_task()

    # pytest spreads tasks over processes itself, and a run under it stores no failures.
    own = {name: value for name, value in options.items() if name not in ("jobs", "executor", "database")}
    test.mlecheck_suite = {"subject": subject, "family": family, **own}, (html, json, write_known)  # type: ignore[attr-defined]
    return test
