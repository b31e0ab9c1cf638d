"""Rewrites the tables in these pages that come from the code: `python docs/generate.py`."""

import inspect
import re
from pathlib import Path

from mlecheck.cases.regimes import REGIMES
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.models.registry import get_model, model_names

MARKED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def sentence(function):
    return " ".join(inspect.getdoc(function).split())


def checks():
    yield "Check", "Holds when"
    yield from ((f"`{name}`", sentence(check.judge)) for name, check in CHECKS.items())


def studies():
    yield "Check", "Holds when", "N", "Replicates"
    for name, study in STUDIES.items():
        yield f"`{name}`", sentence(study.judge), ", ".join(map(str, study.sizes)), str(study.replicates)


def regimes():
    yield "Regime", "Data", "A refusal"
    for name, regime in REGIMES.items():
        yield f"`{name}`", regime.description, "warns" if regime.may_refuse else "fails"


def families():
    yield "Family", "Parameters", "Density", "For a maximum", "Further keywords", "In scipy.stats"
    for family in map(get_model, model_names()):
        further = ", ".join(name for name in family.keywords if name not in ("weights", "fixed"))
        peer = f"`{family.scipy.name}`" if family.scipy else ""
        yield f"`{family.name}`", family.signature, family.formula.replace("|", r"\|"), family.needs, further, peer


def table(name):
    head, *rows = globals()[name]()
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))


def current(text):
    return MARKED.sub(lambda found: found[1] + table(found[2]) + found[3], text)


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(current(page.read_text("utf-8")), "utf-8")
