"""The notes under a verdict, each said once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mlecheck.record.types import Result, Run
from mlecheck.views.words import listed

_MOST_LINES = 20
_BETWEEN = re.compile(r"(?<=\d cases); |; (?=\d+ more not tested: )")
_SHARE = re.compile(r"(?P<text>.*) in (?P<count>\d+) of (?P<cases>\d+) cases", re.DOTALL)
_LEFT_OUT = re.compile(r"(?P<count>\d+) more not tested: (?P<text>.*)", re.DOTALL)


def folded(results: Iterable[Result]) -> Iterator[tuple[list[Result], str]]:
    """Each remark, with the results that make it. Those that differ only in their counts of cases are added up."""
    groups = defaultdict(list)
    for result in results:
        for remark in _BETWEEN.split(result.reason) if result.reason else ():
            match = _SHARE.fullmatch(remark) or _LEFT_OUT.fullmatch(remark)
            key = (match.re, result.check, match["text"]) if match else (None, "", remark)
            groups[key].append((result, match))
    for (form, _, text), group in groups.items():
        count = sum(int(match["count"]) for _, match in group if match)
        if form is _SHARE:
            text = f"{text} in {count:,} of {sum(int(match['cases']) for _, match in group if match):,} cases"
        elif form is _LEFT_OUT:
            text = f"{count:,} more not tested: {text}"
        yield [result for result, _ in group], text


def unidentified(results: Iterable[Result]) -> Iterator[str]:
    """A sentence that names the parameters which the data cannot identify, if there are any."""
    names = [one.name for result in results for one in result.recovery or () if not one.identified]
    if names:
        yield f"The data cannot identify {listed(names)}, so no fitter can recover {'them' if names[1:] else 'it'}."


def unreached(run: Run) -> Iterator[str]:
    """For each of the subject's files, the lines that no case ran."""
    files = defaultdict[str, set[int]](set)
    for function, lines in run.unreached.items():
        files[function.rsplit(":", 2)[0]].update(lines)
    for file, numbers in files.items():
        shown = [str(number) for number in sorted(numbers)[:_MOST_LINES]]
        if len(numbers) > _MOST_LINES:
            shown.append(f"{len(numbers) - _MOST_LINES} more")
        if shown:
            yield f"No case reached {'lines' if shown[1:] else 'line'} {listed(shown)} of {file}."
