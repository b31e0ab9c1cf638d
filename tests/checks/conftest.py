import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _quiet():
    """As the engine runs every check."""
    with np.errstate(all="ignore"):
        yield
