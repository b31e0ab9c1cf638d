"""Putting a record's failing data to the subject as it is now."""

import dataclasses
import itertools

from msgspec.structs import replace

from mlecheck.cases.case import restore
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.checks.trial import AT_LOWER_PEAK
from mlecheck.engine.arithmetic import own_arithmetic
from mlecheck.engine.known import leading_check
from mlecheck.engine.session import Session
from mlecheck.engine.tally import Tally
from mlecheck.record.codec import to_json
from mlecheck.record.types import DEFINITION, Arguments, Record, Result


def not_replayed(stored: Result, why: str) -> Result:
    """A stored failure that could not be tested. It is an error, so that the replay cannot pass."""
    place = {"subject": stored.subject, "family": stored.family, "check": stored.check, "regime": stored.regime}
    reason = f"the stored failure of {stored.check} could not be tested: {why}"
    return Result(**place, status="error", cases=0, reason=reason)  # type: ignore[arg-type]


def by_witness(results: list[Result]) -> list[list[Result]]:
    """Results in groups that failed on the same data. Several checks usually share one witness."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        data = [getattr(result.failure, name, None) for name in Arguments.__struct_fields__]
        groups.setdefault(to_json(data), []).append(result)
    return list(groups.values())


def _replay_regime(session: Session, regime: str | None, results: list[Result]) -> Record:
    examiner, model = session.examiner, session.model
    standard = examiner.standard(regime is None or session.regimes[regime].may_refuse)
    # Lower peaks failed for being frequent, which one stored case cannot show again.
    if any(one.status != "warn" and one.failure and AT_LOWER_PEAK in one.failure.message for one in results):
        standard = dataclasses.replace(standard, highest_peak=True)
    tally = Tally(check for check in CHECKS.values() if session.options.wants(check.name))
    make = session.maker(regime)
    untested = []
    for sharing in by_witness(results):
        session.subject.close()
        failure = sharing[0].failure
        case = restore(model, failure) if failure else None
        if not failure or not case:
            untested.append((sharing[0], f"its data cannot be judged as {model.name}"))
            continue
        if lacking := case.keywords.keys() - examiner.keywords.keys():
            untested.append((sharing[0], f"the subject does not take the keyword {min(lacking)}"))
            continue
        for earlier in filter(None, (restore(model, data) for data in failure.earlier)):
            examiner.attempt(earlier, standard)
        before = tally.cases.copy()
        trial = examiner.attempt(case, dataclasses.replace(standard, may_refuse=standard.may_refuse or case.hard))
        if not case.has_maximum:  # A run does not count such data, but here it is all that there is.
            tally.cases.update(("answers", "maximum"))
        if tally.judge(trial):
            continue
        judged = tally.cases - before
        for result in sharing:
            if not (judged[result.check] or judged[leading_check(result)]):
                why = "the subject refused its data" if trial.refused else CHECKS[result.check].skipped
                untested.append((result, why or "the check does not apply now"))
                break
    replayed = [result for result in tally.results(examiner, make, shrinks=False) if result.cases]
    return session.record(replayed + [_not_replayed_in(session, result, why) for result, why in untested])


def _not_replayed_in(session: Session, stored: Result, why: str) -> Result:
    return replace(not_replayed(stored, why), subject=session.subject.name, family=session.model.name)


def _replay_task(session: Session, stored: Result) -> Record:
    """A study stores no data, so it is run again from its seed."""
    record = session.run(stored.check)
    if record.failed or record.broke or any(result.cases for result in record.results):
        return record
    return session.record([_not_replayed_in(session, stored, record.results[-1].reason or "nothing was judged")])


@own_arithmetic()
def replay_failures(session: Session, failed: list[Result]) -> list[Record]:
    """Judge each stored failure again."""
    records, with_data = [], []
    for result in failed:
        if result.check in (*STUDIES, DEFINITION):
            records.append(_replay_task(session, result))
        elif result.check in CHECKS and result.regime in (None, *session.regimes):
            with_data.append(result)
        else:
            why = f"{session.model.name} has no such check or regime"
            records.append(session.record([_not_replayed_in(session, result, why)]))
    by_regime = itertools.groupby(with_data, key=lambda result: result.regime)
    return [_replay_regime(session, regime, list(group)) for regime, group in by_regime] + records
