"""Checking every fitter of a library in one run."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import loky

from mlecheck.api import require_outputs, run_and_report
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.engine.journal import Journal
from mlecheck.engine.known import read_known
from mlecheck.engine.options import Options
from mlecheck.engine.runner import Task
from mlecheck.engine.session import Session
from mlecheck.engine.versions import versions
from mlecheck.errors import UsageError, unknown
from mlecheck.models.registry import SCIPY_PREFIX, split_names
from mlecheck.record.codec import to_json
from mlecheck.subjects.library import Fitter, fitters, libraries
from mlecheck.views.files import Where
from mlecheck.views.report import Report


def _names(given: str | Iterable[str] | None) -> list[str]:
    """Each name in some lists of them."""
    entries = map(os.fspath, [given] if isinstance(given, str | os.PathLike) else given or ())
    return list(dict.fromkeys(name for entry in entries for name in split_names(entry)))


def _known_as(fitter: Fitter) -> set[str]:
    """Its model's name, with and without the options: `cox` also picks `cox(breslow)`."""
    return {fitter.family, fitter.family.partition("(")[0]}


def _chosen(names: list[str], families: list[str], everything: bool, python: Where) -> list[Fitter]:
    if not names:
        raise UsageError(f"name a library to audit: {', '.join(libraries())}")
    offered = [one for name in names for one in fitters(name, python)]
    offered = list({(one.subject.name, one.family): one for one in offered}.values())
    usual = [one for one in offered if not one.family.startswith(SCIPY_PREFIX)]
    for family in families:
        if family not in (choices := [name for one in offered for name in _known_as(one)]):
            listing = f"Choose from: {', '.join(dict.fromkeys(one.family for one in usual))}"
            raise unknown(f"family for {' or '.join(names)}:", family, choices, listing)
    if families:
        return [one for one in offered if _known_as(one) & set(families)]
    return offered if everything else usual


def session_for(fitter: Fitter, options: Options) -> Session:
    entries = [*(options.known or ()), *read_known(fitter.known)]
    known = [entry for entry in entries if entry.concerns(fitter.subject.name, fitter.family)]
    # scipy is not its own peer.
    others = [name for name in (*CHECKS, *STUDIES) if name != "scipy"] if fitter.subject.name == "scipy" else None
    return Session(fitter.subject, fitter.family, replace(options, known=known, checks=options.checks or others))


def _tasks(sessions: Sequence[Session]) -> list[Task]:
    """A regime that was asked for need not apply to every fitter, but it must to one."""
    tasks, refusals = list[Task](), []
    for session in sessions:
        try:
            tasks += [Task(session, name) for name in session.tasks]
        except UsageError as refusal:
            refusals.append(refusal)
    if not tasks:
        raise refusals[0]
    return tasks


def audit(
    libraries: str | Iterable[str],
    family: str | Iterable[str] | None = None,
    *,
    all: bool = False,
    html: Where = None,
    json: Where = None,
    write_known: Where = None,
    journal: Where = None,
    python: Where = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Report:
    """Check each fitter of some libraries, as in `audit("scipy")` or `audit(["MASS", "evd"], "gev")`.

    A library of your own is named by the path of its adapter, a file of Python or R.

    family: audit only these families.
    all: add each of scipy's distributions, with loc and scale free.
    journal: where finished tasks are kept until the audit is whole; by default a hidden file in this folder.
        The same call resumes from it.
    python: another interpreter, in which the libraries are installed.
    jobs, executor: processes to use, by default one for each core; or any `concurrent.futures` executor.

    The other options are those of `mlecheck.check`.
    """
    names = _names(libraries)
    require_outputs(html, json, write_known, journal=journal, spare=[*names, str(options.get("known"))])
    asked = Options.read(**options)
    chosen = _chosen(names, _names(family), all, python)
    asked.among = len(chosen)
    planned = _tasks([session_for(fitter, asked) for fitter in chosen])
    wrapped = [fitter.subject.versions for fitter in chosen]
    described = to_json([[task.label for task in planned], wrapped, versions(), asked.changed(), options.get("seed")])
    run = hashlib.sha256(described.encode()).hexdigest()[:12]
    kept = Journal(journal or f".mlecheck-audit-{run}.jsonl", run, asked.seed)
    tasks = _tasks([session_for(fitter, replace(asked, seed=kept.seed)) for fitter in chosen])
    try:
        jobs = loky.cpu_count() if jobs is None else jobs
        report = run_and_report(tasks, html, json, jobs, executor, kept, write_known=write_known)
    finally:
        if not kept.done:
            kept.path.unlink(missing_ok=True)
    kept.path.unlink(missing_ok=True)
    return report
