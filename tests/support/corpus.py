from pathlib import Path

import pytest

from tests.support.skips import skip_loudly

CHECKOUT = Path(__file__).resolve().parents[2]
CORPUS = CHECKOUT.parent / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus() -> Path:
    """Real trainers' dumps, kept beside the checkout."""
    if not (CORPUS / "manifest.json").is_file():
        skip_loudly(f"the corpus of real rollouts is not at {CORPUS}.")
    return CORPUS
