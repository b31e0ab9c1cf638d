import numpy as np
from running import QUICK, result

import mlecheck


def recovered(fit, family):
    report = mlecheck.check(fit, family, in_process=True, **QUICK)
    return report, {one.name: one for one in result(report, "maximum").recovery}


def test_recovery_shows_which_parameter_the_fitter_gets_wrong(tmp_path):
    report, found = recovered(lambda x: {"mean": x.mean(), "sd": 2 * x.std()}, "normal")
    np.testing.assert_allclose(found["mean"].subject, found["mean"].reference, rtol=2e-3)
    np.testing.assert_allclose(found["sd"].subject, 2 * np.array(found["sd"].reference), rtol=2e-3)
    assert np.corrcoef(found["sd"].truth, found["sd"].reference)[0, 1] > 0.9
    assert all(one.identified for one in found.values())
    report.save(tmp_path / "report.html")
    assert "Recovery of sd." in (tmp_path / "report.html").read_text()


def test_a_vector_gives_several_entries_from_each_case():
    report, found = recovered(lambda x, y: {"coef": np.linalg.lstsq(x, y)[0], "sd": 1.0}, "linear")
    assert len(found["coef"].truth) >= 2 * result(report, "maximum").cases
