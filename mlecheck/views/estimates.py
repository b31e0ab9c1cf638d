"""Fits of a user's data, and a verdict on one, as tables and text drawn from their JSON document."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from mlecheck.record.types import Failure
from mlecheck.views.terminal import Line, heading, indented, table
from mlecheck.views.words import aligned, contrasted, counted, entries, listed, number, sentence

type Document = dict[str, Any]

_MOST_LISTED = 100
_ROLES = {
    "weights": "weights",
    "censored": "censoring",
    "upper": "upper ends",
    "entry": "times of entry",
    "offset": "the offset",
    "groups": "groups",
}


def _label(entry: str, axes: dict[str, list[list[str]]]) -> str:
    """Such as "coef[1] hp". `axes` has what the indices of each parameter stand for, where that is known."""
    name, _, index = entry.partition("[")
    places = map(int, re.findall(r"\d+", index))
    labels = [axis[place] for axis, place in zip(axes.get(name, []), places, strict=False) if axis]
    return f"{entry} {', '.join(labels)}".strip()


def estimates(fit: Document) -> list[list[str]]:
    """A table of each parameter, with digits enough for its standard error."""
    values, errors = entries(fit["params"]), entries(fit["stderr"])
    lows, highs = (entries({name: ends[end] for name, ends in fit["intervals"].items()}) for end in (0, 1))
    method = {"wald": "Wald"}.get(fit["method"], fit["method"])
    rows = [["", "estimate", "std. error", f"{100 * fit['level']:g}% {method} interval"]]
    for name, value in values.items():
        error = errors[name]
        more = math.floor(math.log10(abs(value) / error)) if 0 < error < abs(value) < math.inf else 0
        ends = " to ".join(number(end[name], 4 + more) for end in (lows, highs))
        spread = [number(error, 4), "none" if "nan" in ends else ends]
        if name in fit["fixed"] or name.partition("[")[0] in fit["fixed"]:
            spread = ["fixed", ""]
        spread = [cell.replace("nan", "none") for cell in spread]
        rows.append([_label(name, fit["axes"]), number(value, max(6, 4 + more)), *spread])
    return rows


def ranking(fits: Sequence[Document]) -> list[list[str]]:
    """A table of fits that are in order of AIC."""
    figures = [(fit["family"], (fit["loglik"], fit["aic"], fit["aic"] - fits[0]["aic"])) for fit in fits]
    rows = [[family, *(f"{score:.4f}" for score in three)] for family, three in figures]
    return [["", "log-likelihood", "AIC", "above the best"], *rows]


def scores(fit: Document) -> list[str]:
    """What follows a fit's table."""
    if fit["penalty"] is None:
        said = f"log-likelihood {fit['loglik']:.4f}, AIC {fit['aic']:.4f}"
    else:
        said = f"log-likelihood {fit['loglik']:.4f}, less a penalty of {fit['penalty']:.4f}"
    return [said, *map(sentence, fit["remarks"])]


def compared(verdict: Document) -> list[list[str]]:
    """A table of the parameters that were given, beside the best."""
    given, best = entries(verdict["returned"]), entries(verdict["better"])
    rows = [[_label(name, verdict["axes"]), *contrasted(given.get(name, ""), best[name])] for name in best]
    return [["", "given", "best"], *rows]


def _abridged(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if names[_MOST_LISTED:] else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def source(file: str, roles: dict[str, list[str]]) -> str:
    """The file, and the columns that say how its values were seen."""
    parts = [f"{words} from {roles[role][0]}" for role, words in _ROLES.items() if role in roles]
    return f"Read from {file}, with {listed(parts)}." if parts else f"Read from {file}."


def provenance(document: Document) -> list[str]:
    """What was read from the table, how it was coded, and what was left out."""
    counts = [counted(document["n"], "row")]
    if document["n_censored"]:
        counts.append(f"{document['n_censored']:,} censored")
    if document["n_groups"]:
        counts.append(f"in {counted(document['n_groups'], 'group')}")
    if document["total_weight"] is not None:
        counts.append(f"with a total weight of {document['total_weight']:,.8g}")
    said = [f"{', '.join(counts)}."]
    if window := document["window"]:
        said.append(f"Only values from {window[0]:.12g} to {window[1]:.12g} could be seen.")
    if document["columns"]:
        said.append(f"Columns, in order: {_abridged(document['columns'])}.")
    if document["z_columns"]:
        said.append(f"Random effects, in order: {_abridged(document['z_columns'])}.")
    said += [f"The baseline of {name} is {level}." for name, level in document["baselines"].items()]
    if codes := [f"{code} is {label}" for code, label in enumerate(document["classes"])]:
        said.append(f"Classes: {_abridged(codes)}.")
    if empty := [f"{counted(count, 'empty cell')} in {name}" for name, count in document["empty_cells"].items()]:
        said.append(f"Left out: the rows with {listed(empty)}.")
    return said + [sentence(f"Not fitted: {reason}") for reason in document.get("unfitted", {}).values()]


def fit_lines(document: Document) -> Iterator[Line]:
    fits = document["fits"]
    yield from indented(provenance(document), depth=0)
    if len(fits) > 1:
        yield from (("", ""), ("Ranked by AIC", "bold"), *indented(aligned(ranking(fits))))
    for fit in fits:
        yield from (("", ""), (fit["family"], "bold"))
        yield from indented(aligned(estimates(fit)))
        yield from indented(scores(fit))


def verdict_lines(document: Document) -> Iterator[Line]:
    yield heading("PASS" if document["ok"] else "FAIL", f"{document['family']}: {sentence(document['message'])}")
    cause = [f"Likely cause: {document['diagnosis']}"] if document["diagnosis"] else []
    for block in (provenance(document), table(msgspec.convert(document, Failure)), cause):
        if block:
            yield from (("", ""), *indented(block))
