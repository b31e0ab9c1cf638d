"""Fits of a user's data, and a verdict on one, as a JSON document and as text drawn from it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from mlecheck.record.types import Failure
from mlecheck.reference.fitting import Fit
from mlecheck.views.terminal import Line, heading, indented, table
from mlecheck.views.words import aligned, counted, entries, listed, number, sentence

Document = dict[str, Any]


def as_lists(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in values.items()}


def describe(fit: Fit, level: float, method: str) -> Document:
    return {
        "family": fit.model.name,
        "params": as_lists(fit.params),
        "fixed": list(fit.fixed),
        "stderr": as_lists(fit.stderr),
        "intervals": as_lists(fit.interval(level, method)),
        "level": level,
        "method": method,
        "loglik": fit.loglik,
        "aic": fit.aic,
    }


def _label(entry: str, document: Document) -> str:
    """Such as "coef[1] hp". In a regression or a family of vectors, each index stands for a column."""
    columns = document["columns"]
    places = [int(place) for place in re.findall(r"\d+", entry.partition("[")[2])]
    if not places or max(places) >= len(columns):
        return entry
    return f"{entry} {', '.join(columns[place] for place in places)}"


def estimates(fit: Document, document: Document) -> list[list[str]]:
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
        if name.partition("[")[0] in fit["fixed"]:
            spread = ["fixed", ""]
        spread = [cell.replace("nan", "none") for cell in spread]
        rows.append([_label(name, document), number(value, max(6, 4 + more)), *spread])
    return rows


def ranking(fits: Sequence[Document]) -> list[list[str]]:
    """A table of fits that are in order of AIC."""
    scores = [(fit["family"], (fit["loglik"], fit["aic"], fit["aic"] - fits[0]["aic"])) for fit in fits]
    rows = [[family, *(f"{score:.4f}" for score in three)] for family, three in scores]
    return [["", "log-likelihood", "AIC", "above the best"], *rows]


def provenance(document: Document) -> list[str]:
    """What was read from the table, and what was left out."""
    censored, columns = document["n_censored"], document["columns"]
    said = [counted(document["n"], "row") + f", {censored:,} censored" * bool(censored) + "."]
    said += [f"Columns, in order: {', '.join(columns)}."] * bool(columns)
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
        yield from indented(aligned(estimates(fit, document)))
        yield from indented([f"log-likelihood {fit['loglik']:.4f}, AIC {fit['aic']:.4f}"])


def verdict_lines(document: Document) -> Iterator[Line]:
    yield heading("PASS" if document["ok"] else "FAIL", f"{document['family']}: {sentence(document['message'])}")
    cause = [f"Likely cause: {document['diagnosis']}"] if document["diagnosis"] else []
    for block in (provenance(document), table(msgspec.convert(document, Failure)), cause):
        yield from (("", ""), *indented(block)) if block else ()
