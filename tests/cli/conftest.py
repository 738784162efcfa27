from tests.conftest import cli

__all__ = ["cli"]
