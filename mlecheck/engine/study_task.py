"""The task of one statistical study. It runs outside Hypothesis, which would search for bad luck and find it."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mlecheck.cases.case import Case, admit
from mlecheck.cases.draft import TOP, Draft, Recipe
from mlecheck.cases.scope import Scope
from mlecheck.checks.exact.answers import answers
from mlecheck.checks.registry import STUDIES
from mlecheck.checks.study import BUDGET, Replicate, Study, p_value
from mlecheck.core.model import Model
from mlecheck.engine.budget import OUT_OF_TIME
from mlecheck.engine.examiner import Examiner
from mlecheck.engine.limits import too_large
from mlecheck.engine.options import EFFORTS
from mlecheck.engine.tally import MakeResult, Tally
from mlecheck.record import types
from mlecheck.record.types import Failure, Result

_MOST_DRAWS = 3  # For each replicate wanted.
_FEWEST = 40  # Replicates. With fewer, one lucky sample would let any subject pass.
_GIVE_UP = 10  # Replicates in which nothing could be judged, before any could.


def study_sizes(study: Study, scope: Scope) -> list[int] | None:
    """The study's sizes within the user's, or None if they then span less than a factor of 10."""
    sizes = [n for n in study.sizes if scope.sizes or n <= scope.largest]
    if len(sizes) < min(len(study.sizes), 2):  # The model's likelihood is too costly for the usual sizes.
        sizes = [scope.largest // 10, scope.largest]
    sizes = np.clip(sizes, *(scope.sizes or (1, np.inf))).astype(int).tolist()
    return sorted(set(sizes)) if len(sizes) == 1 or sizes[-1] >= 10 * sizes[0] else None


def draw_replicates(model: Model, sizes: list[int], scope: Scope, seed: int, count: int) -> Iterator[list[Case]]:
    """Independent replicates: each has its own true parameters, and a fresh sample at each N."""
    rng, made = np.random.default_rng(seed), 0
    for salt in range(seed, seed + _MOST_DRAWS * count):
        dim, *levels = rng.integers(TOP + 1, size=1 + len(model.parameters)).tolist()
        draft = Draft(model, Recipe(0, 0, dim // 2, 0, tuple(levels)), scope, salt)
        draft.n = sizes[0]
        draft.simulate()
        samples = itertools.chain([draft.sample], (model.simulate(rng, n, draft.truth) for n in sizes[1:]))
        cases = list(itertools.takewhile(bool, (admit(model, x, {}, draft.dtype, draft.truth) for x in samples)))
        if len(cases) == len(sizes):
            yield [replace(case, truth=draft.truth) for case in cases if case]
            made += 1
            if made == count:
                return


def _verdict(study: Study, replicates: list[Replicate], among: int, make: MakeResult) -> Result:
    evidence = study.judge(replicates)
    p, threshold = p_value(evidence.scores), BUDGET / (len(STUDIES) * among)
    measured = types.StudyResult(
        sizes=[trial.case.sample.size for trial in replicates[0]],
        subject=[float(value) for value in evidence.subject],
        reference=[float(value) for value in evidence.reference],
        expected=[float(value) for value in evidence.expected],
        replicates=len(replicates),
        p_value=p,
        threshold=threshold,
    )
    failure = Failure(message=f"{evidence.message} (p = {p:.1g})") if p < threshold else None
    cases = len(replicates) * len(replicates[0])
    return make(study.name, "fail" if failure else "pass", cases, failure=failure, study=measured)


def run_study(
    examiner: Examiner, study: Study, scope: Scope, seed: int, make: MakeResult, advance: Callable[[float], None]
) -> tuple[list[Result], bool]:
    """The results, and whether the task ended in a hang or a crash."""
    wanted = max(_FEWEST, round(study.replicates * EFFORTS[examiner.options.effort].replicates))
    standard, tally, judged = examiner.standard(may_refuse=True), Tally([answers]), list[Replicate]()
    drawn = draw_replicates(examiner.model, study_sizes(study, scope) or [], scope, seed, wanted)
    for index, cases in enumerate(drawn):
        if examiner.out_of_time:
            return [make(study.name, "skip", 0, reason=OUT_OF_TIME)], False
        trials = []
        for case in cases:
            trial = examiner.attempt(case, standard, index)
            trials.append(trial)
            if reason := too_large(examiner, trial):
                return [make(study.name, "skip", 0, reason=reason)], False
            # A refusal only thins the study, but a crash or an invalid answer fails wherever it happens.
            if not trial.refused and tally.judge(trial):
                skipped = make(study.name, "skip", 0, reason="the subject failed to answer")
                return [*tally.results(examiner, make), skipped], trial.reply.lost
        if all(map(study.applies, trials)):
            judged.append(trials)
        advance(1 / wanted)
        if not judged and index + 1 >= _GIVE_UP:
            break
    if len(judged) < wanted / 2:
        return [make(study.name, "skip", 0, reason=study.skipped)], False
    return [_verdict(study, judged, examiner.options.among, make)], False
