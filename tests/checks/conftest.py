import pytest


@pytest.fixture(autouse=True)
def _always(quiet):
    pass
