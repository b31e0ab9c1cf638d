"""The record's types. A field that is added later needs a default, so that stored records still open."""

from typing import Any, Literal

from msgspec import Struct

FORMAT = 1
DEFINITION = "definition"  # The check of a user's own family.

Status = Literal["pass", "fail", "warn", "known", "skip", "error"]
# The order in which results are shown. A known failure comes before the warnings: it is a wrong answer all the same.
LISTING_ORDER: tuple[Status, ...] = ("fail", "error", "known", "warn", "pass", "skip")
# An unusual form of a call's arguments: `x` stored by column, or whole weights and fixed values as integers.
Form = Literal["by column", "integers"]
# Parameter values by name: numbers, or nested lists of them.
Values = dict[str, Any]


class Arguments(Struct, kw_only=True, omit_defaults=True):
    """The arguments of one call of a subject."""

    x: list[Any] = []
    dtype: str = "float64"
    form: Form | None = None
    y: list[Any] | None = None
    weights: list[float] | None = None
    censored: list[bool] | None = None
    fixed: Values | None = None
    upper: list[float] | None = None
    window: tuple[float, float] | None = None
    entry: list[float] | None = None
    offset: list[float] | None = None
    groups: list[int] | None = None
    z: list[list[float]] | None = None
    data: Any = None  # The one argument of a fitter of a user's own model, in place of `x`.


class Slice(Struct, kw_only=True):
    """ℓ along a line through the answer: towards the better point if there is one, else along a parameter."""

    label: str
    at: list[float]
    loglik: list[float]
    returned: float  # Where the answer lies along `at`.
    better: float | None = None


class Densities(Struct, kw_only=True):
    """The density at the answer and at the better point, on a grid over the data."""

    at: list[float]
    returned: list[float]
    better: list[float]
    discrete: bool = False


class Worst(Struct, kw_only=True):
    """The largest gap seen before shrinking."""

    gap: float
    n: int
    returned: Values
    better: Values
    confirmed: str


class Failure(Arguments, kw_only=True, omit_defaults=True):
    """What went wrong, on which data. `x` is empty where no one data set shows it, as in a study."""

    message: str
    diagnosis: str | None = None
    cause: str | None = None  # The diagnosis's short name. Failures that share it are one finding.
    returned: Values | None = None
    better: Values | None = None
    gap: float | None = None
    returned_loglik: float | None = None
    better_loglik: float | None = None
    confirmed: str | None = None  # Follows the word "confirmed".
    worst: Worst | None = None
    count: int | None = None  # The result's cases that showed this fault. Data with no maximum is not among them.
    others: dict[str, int] = {}  # On `answers`: one message of each other kind of fault, with its number of cases.
    earlier: list[Arguments] = []  # Calls that must come first for the failure to show.
    silent: bool | None = None  # For a wrong answer: it came with no warning and no `converged` of false.
    warnings: list[str] = []
    output: str = ""  # What the subject printed during the call, and its traceback.
    reproducer: str | None = None
    ingredients: list[str] = []  # The regimes that its data needs. Ordinary data has none.
    hard: bool | None = None  # Whether any of them is hard, or was widened. None where that was not recorded.
    slice: Slice | None = None
    densities: Densities | None = None
    in_order: bool = False  # The data is a series, in order of time.


class Sweep(Struct, kw_only=True):
    """Each judged case's gap against the magnitude that its regime varies. NaN: it gave no valid answer."""

    label: str
    magnitudes: list[float]
    gaps: list[float]
    failed: list[bool]


class StudyResult(Struct, kw_only=True, omit_defaults=True):
    """What a statistical check measured at each N in `sizes`, for the subject and the reference.

    The measure is the root-mean-square error in local coordinates, or for `coverage` the share of intervals
    that hold the truth. `expected` is the family's rate, the Cramér-Rao bound or the nominal level.
    """

    sizes: list[int]
    subject: list[float]
    reference: list[float]
    expected: list[float]
    replicates: int
    p_value: float
    threshold: float


class Recovery(Struct, kw_only=True):
    """One parameter's true value in each ordinary case, with the subject's estimate and the reference's.

    A vector or a matrix gives its first few entries. It is not `identified` if ℓ is flat along it.
    """

    name: str
    truth: list[float]
    subject: list[float]
    reference: list[float]
    identified: bool = True


class Result(Struct, kw_only=True):
    """One check in one regime. `cases` counts those really judged."""

    subject: str
    family: str
    check: str
    regime: str | None
    status: Status
    cases: int
    failure: Failure | None = None  # For fail, warn and known.
    reason: str | None = None  # Why it is skip, known or error; or a remark on a pass.
    worst_gap: float | None = None
    refused: int = 0  # Cases that the subject refused; on `answers`.
    sweep: Sweep | None = None  # On `maximum`.
    slice: Slice | None = None  # On a `maximum` that passes on ordinary data.
    study: StudyResult | None = None
    recovery: list[Recovery] | None = None  # On `maximum`, on ordinary data.

    @property
    def judged(self) -> bool:
        """`answers` alone shows only that the subject ran, and `definition` does not call it."""
        return self.cases > 0 and self.check not in ("answers", DEFINITION)


class Omission(Struct, kw_only=True):
    """Something that was not tested, and why."""

    what: str
    reason: str


class Run(Struct, kw_only=True, omit_defaults=True):
    """How one subject was checked on one family: enough to say what was left out, and to replay it."""

    subject: str
    family: str
    function: str = ""  # In an audit: the library's own name for the fitter.
    options: dict[str, Any] = {}  # The keywords of `mlecheck.check` that were not at their defaults.
    source: dict[str, Any] = {}  # Where `replay` finds the subject and the family again.
    omitted: list[Omission] = []
    notes: list[str] = []
    # For each of the user's own Python functions that ran, as FILE:NAME:LINE, the lines that no case reached.
    unreached: dict[str, list[int]] = {}


class Statement(Struct, kw_only=True):
    """A mathematical statement that mlecheck's own tests verified."""

    name: str
    text: str
    route: str
    cases: int
    worst_error: float
    limit: float


class Record(Struct, kw_only=True):
    """Everything that a run found. `ok` is what `assemble` made of the rest."""

    format: int
    ok: bool
    seed: int
    results: list[Result]
    partial: bool = False  # It was interrupted, so it is never ok.
    runs: list[Run] = []
    statements: list[Statement] = []
    glossary: dict[str, str] = {}  # A sentence on each check and regime named in the results.
    versions: dict[str, str] = {}

    @property
    def failed(self) -> bool:
        return any(result.status == "fail" for result in self.results)

    @property
    def broke(self) -> bool:
        return any(result.status == "error" for result in self.results)

    @property
    def exit_code(self) -> int:
        """0: conforms. 1: does not. 2: nothing could be checked, or the run broke."""
        return 0 if self.ok else 1 if self.failed else 2
