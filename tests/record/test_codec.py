import json
import math
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_records import failing, record

import mlecheck
from mlecheck.errors import UsageError
from mlecheck.record.codec import from_json, load, to_json
from mlecheck.record.schema import schema
from mlecheck.views import html, markdown, terminal

# Written by version 0.1.0. Never regenerate it: it stands for the records that users have stored.
FORMAT_1 = Path(__file__).with_name("format_1.json")


def every_view(stored):
    return terminal.text(stored), markdown.summary([stored]), html.page([stored])


def test_a_record_of_format_1_still_opens_in_every_view():
    stored = load(FORMAT_1)
    assert (stored.ok, stored.seed) == (False, 1)
    assert all("divided by N-1" in view for view in every_view(stored))


def test_a_record_with_only_the_promised_fields_opens_in_every_view():
    failure = {"message": "m", "diagnosis": "d", "x": [0.0, 1.0, 2.0], "gap": 0.108}
    failure |= {"returned": {"mean": 1.0, "sd": 1.0}, "better": {"mean": 1.0, "sd": 0.8165}}
    result = {"subject": "s", "family": "normal", "check": "maximum", "regime": "ordinary", "status": "fail"}
    text = json.dumps({"format": 1, "ok": False, "seed": 3, "results": [result | {"cases": 40, "failure": failure}]})
    assert all("0.8165" in view for view in every_view(from_json(text)))


def test_the_published_schema_is_that_of_the_types(root):
    published = json.loads((root / "docs" / "record.schema.json").read_text("utf-8"))
    assert published == schema(), "run: python -m mlecheck.record.schema > docs/record.schema.json"


def test_records_are_strict_json_that_the_schema_accepts():
    fresh = mlecheck.check(lambda x: {"p": 0.0}, "bernoulli", seed=1, effort="quick", in_process=True).record
    assert '"inf"' in to_json(fresh)
    for text in (FORMAT_1.read_text("utf-8"), to_json(fresh)):
        jsonschema.validate(json.loads(text, parse_constant=pytest.fail), schema())


def test_numbers_that_are_not_finite_come_back():
    failure = from_json(to_json(record(failing(gap=math.inf, returned_loglik=math.nan)))).results[0].failure
    assert (failure.gap, math.isnan(failure.returned_loglik)) == (math.inf, True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"status": "fail"', '"status": "fine"', r"results\[0\].status"),
        ('"seed": 3, ', "", "missing required field `seed`"),
        ('"format": 1', '"format": 0', "no format 0"),
    ],
)
def test_the_reader_and_the_schema_refuse_the_same_damage(old, new, cause):
    text = to_json(record(failing())).replace(old, new)
    with pytest.raises(UsageError, match=f"r.json is not an mlecheck record, or is damaged: .*{cause}"):
        from_json(text, "r.json")
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(text), schema())


def test_a_record_that_says_ok_over_a_failure_is_refused():
    with pytest.raises(UsageError, match="says ok, but its results do not"):
        from_json(to_json(record(failing())).replace('"ok": false', '"ok": true'))


def _places(node):
    """Each field, and the first item of each list."""
    for key in node if isinstance(node, dict) else range(len(node[:1])) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


@settings(max_examples=150)
@given(st.integers(0), st.sampled_from([None, 0, -1, 1e308, "nan", "inf", "text", [], [[]], {}, True]))
def test_any_one_damaged_field_is_refused_or_drawn_but_never_crashes(place, value):
    fields = json.loads(FORMAT_1.read_text("utf-8"))
    pictured = (one for one in fields["results"] if one["sweep"] or one["study"])
    places = [spot for part in (fields, *pictured) for spot in _places(part)]
    node, key = places[place % len(places)]
    node[key] = value
    try:
        outcome = every_view(from_json(json.dumps(fields), "r.json"))[0]
    except UsageError as error:
        outcome = str(error)
    assert "Seed" in outcome or outcome.startswith("r.json is")
