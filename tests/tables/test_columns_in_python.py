import numpy as np
import pandas as pd
import polars as pl
import pytest

import mlecheck

X, FLAGS = [1, 2, 4, 9], [False, True, False, False]
COLUMNS = {
    "list": list,
    "tuple": tuple,
    "pandas": lambda values: pd.Series(values, index=[7, 3, 5, 0]),
    "pandas, nullable": lambda values: pd.Series(values).convert_dtypes(),
    "pandas frame": pd.DataFrame,
    "polars": pl.Series,
    "masked, with nothing hidden": np.ma.array,
}
HOLED = {
    "None": lambda values: [*values[:3], None],
    "pandas": lambda values: pd.Series([*values[:3], None]),
    "pandas, nullable": lambda values: pd.Series([*values[:3], None]).convert_dtypes(),
    "polars": lambda values: pl.Series([*values[:3], None]),
    "masked": lambda values: np.ma.array(values, mask=[0, 0, 0, 1]),
    "list of masked": lambda values: list(np.ma.array(values, mask=[0, 0, 0, 1])),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_any_column_works_as_an_array_does(column):
    keywords = {"censored": column(FLAGS), "weights": column([2, 1, 1, 1])}
    assert mlecheck.fit("exponential", column(X), **keywords).params == pytest.approx({"scale": 17 / 4})
    assert mlecheck.verify("exponential", column(X), {"scale": 17 / 4}, **keywords).ok


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_data_frame_is_a_design_matrix(frame):
    table = frame({"one": [1, 1, 1, 1], "dose": [0.0, 1.0, 2.0, 3.0], "y": [1, 3, 4, 8]})
    assert mlecheck.fit("linear", table[["one", "dose"]], table["y"]).params["coef"] == pytest.approx([0.7, 2.2])


@pytest.mark.filterwarnings("ignore:Warning. converting a masked element")
@pytest.mark.parametrize("role", ["x", "weights", "censored"])
@pytest.mark.parametrize("holed", HOLED.values(), ids=HOLED)
def test_a_missing_or_masked_value_is_never_fitted(holed, role):
    data = {"x": X, "weights": X, "censored": FLAGS}
    data[role] = holed(data[role])
    with pytest.raises(ValueError, match=f"^{role}.*(missing|masked)"):
        mlecheck.fit("exponential", **data)


@pytest.mark.parametrize("rows", [np.ma.array, lambda *given, **mask: list(np.ma.array(*given, **mask))])
def test_masked_values_in_rows_are_never_fitted(rows):
    with pytest.raises(ValueError, match="masked"):
        mlecheck.fit_many("exponential", rows([X, X], mask=[FLAGS, FLAGS]))
