import pytest


@pytest.fixture
def folder(lakegate, lake):
    """The lake's writable folder, through a mount with default settings that must end with everything stored."""
    with lakegate.mount() as point:
        yield point / lake.path()
