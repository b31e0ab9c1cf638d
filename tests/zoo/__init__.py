"""Fitters whose verdict is known: wrong ones with one planted fault each, and right ones by other routes.

Every module here registers its own with `@wrong` and `@right`. `benchmarks/zoo_sweep.py` runs them over many seeds.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field

import mlecheck
from mlecheck.api import open_session


@dataclass(frozen=True)
class Specimen:
    fit: Callable
    family: object
    regime: str | None = None  # For a wrong one: where its fault must show.
    check: str = "maximum"  # And in which check.
    cause: str | None = None  # Words that its diagnosis must hold.
    alone: bool = False  # No other check catches it.
    isolated: bool = False  # It keeps state or crashes, so it needs a worker.
    options: dict = field(default_factory=dict)

    @property
    def name(self):
        return f"{self.fit.__module__.rpartition('.')[2]}.{self.fit.__name__}"

    def report(self, seed, **options):
        return mlecheck.check(self.fit, self.family, seed=seed, in_process=not self.isolated, **self.options, **options)

    def caught(self, seed):
        """Whether a run at default settings fails. Tasks are independent, so it stops at the first that does."""
        with open_session(self.fit, self.family, seed=seed, in_process=not self.isolated, **self.options) as session:
            return any(session.run(task).failed for task in sorted(session.tasks, key=lambda task: task != self.regime))


WRONG: list[Specimen] = []
RIGHT: list[Specimen] = []


def wrong(family, regime="ordinary", **expected):
    return lambda fit: WRONG.append(Specimen(fit, family, regime, **expected)) or fit


def right(family, **options):
    return lambda fit: RIGHT.append(Specimen(fit, family, options=options)) or fit


def load():
    """The wrong specimens and the right ones, from every module."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return WRONG, RIGHT
