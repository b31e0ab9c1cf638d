"""Putting a record's failing data to the subject as it is now."""

import itertools

from mlecheck.cases.case import restore
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.engine.arithmetic import own_arithmetic
from mlecheck.engine.session import Session
from mlecheck.engine.tally import Tally
from mlecheck.record.codec import to_json
from mlecheck.record.types import DEFINITION, Arguments, Record, Result


def _replay_regime(session: Session, regime: str | None, results: list[Result]) -> Record:
    examiner, model = session.examiner, session.model
    standard = examiner.standard(regime is None or session.regimes[regime].may_refuse)
    tally = Tally(check for check in CHECKS.values() if session.options.wants(check.name))
    failures = [result.failure for result in results if result.failure]
    # Several checks usually share one witness.
    for failure in {
        to_json([getattr(one, name) for name in Arguments.__struct_fields__]): one for one in failures
    }.values():
        session.subject.close()
        case = restore(model, failure)
        if not case or case.keywords.keys() - examiner.keywords.keys():  # The subject may have given up a keyword.
            continue
        for earlier in filter(None, (restore(model, data) for data in failure.earlier)):
            examiner.attempt(earlier, standard)
        tally.judge(examiner.attempt(case, standard))
    replayed = tally.results(examiner, session.maker(regime), shrinks=False)
    # A check that failed and cannot run now is shown as not tested, unless `maximum` stands for it.
    owed = {"answers", *(result.check for result in results if not CHECKS[result.check].proposes)}
    return session.record([result for result in replayed if result.cases or result.check in owed])


@own_arithmetic()
def replay(session: Session, failed: list[Result]) -> list[Record]:
    """Each failure's own data is judged again. A study has none, so it is run again from its seed."""
    whole = [result.check for result in failed if result.check in (*STUDIES, DEFINITION)]
    stored = [result for result in failed if result.check in CHECKS]
    by_regime = itertools.groupby(stored, key=lambda result: result.regime)
    return [_replay_regime(session, regime, list(group)) for regime, group in by_regime] + [
        session.run(task) for task in whole
    ]
