"""Packages that only some tests need."""

import importlib
import os

import pytest


def require(module):
    """The module. Without it the test skips, except in CI, where nothing may go untested."""
    if os.environ.get("CI"):
        return importlib.import_module(module)
    return pytest.importorskip(module, reason=f"{module} is missing; make dev installs it")
