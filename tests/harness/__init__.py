"""What the tests share. tests/conftest.py offers it as fixtures."""
