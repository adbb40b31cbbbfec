import pytest

from tests.research.helpers import Script, wait_for_steps


@pytest.fixture
def script(model, brave):
    """Answers by what it is asked, as steps run side by side. Nothing that a test started outlasts it."""
    made = Script(model, brave)
    yield made
    made.open.set()
    wait_for_steps()
