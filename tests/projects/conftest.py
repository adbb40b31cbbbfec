import pytest

from tests.projects.helpers import with_clerk


@pytest.fixture
def project(admin, member):
    return with_clerk(admin, member)
