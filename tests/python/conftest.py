import numpy as np
import pytest
import wavecl as wc


@pytest.fixture(scope="session")
def ctx():
    return wc.Context()


@pytest.fixture
def rng():
    return np.random.default_rng(7)
