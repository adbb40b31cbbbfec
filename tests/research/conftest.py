import pytest

from research.models import Step
from research.running.scheduler import scheduler
from tests.people import eventually
from tests.research.helpers import Script


@pytest.fixture
def script(model, brave):
    """Answers by what it is asked, as steps run side by side. Nothing that a test started outlasts it."""
    made = Script(model, brave)
    yield made
    made.open.set()
    eventually(
        lambda: not (scheduler.running or Step._base_manager.filter(status__in=Step.ACTIVE).exists()), 30
    )
