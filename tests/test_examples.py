import runpy

import pytest

import mlecheck

EXAMPLES = [
    ("learning", "learning", "on_a_grid"),
    ("items", "rasch", "by_margins"),
    ("hawkes", "hawkes", "without_edge"),
]


@pytest.mark.parametrize(("file", "model", "wrong"), EXAMPLES)
def test_an_examples_right_fitter_passes_and_its_wrong_one_fails(file, model, wrong, root, seed):
    names = runpy.run_path(str(root / "examples" / f"{file}.py"))
    options = {"regimes": "ordinary", "effort": "quick", "checks": "maximum", "in_process": True, "seed": seed}
    assert mlecheck.check(names["fit"], names[model], **options).ok
    results = mlecheck.check(names[wrong], names[model], **options).record.results
    assert [result.check for result in results if result.status == "fail"] == ["maximum"]
