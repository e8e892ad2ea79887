"""Imports are most of what starting a desk costs."""

import sys

SHARED_MODULES = ("router.cli.attach", "router.cli.serve", "router.specialist.service", "fastapi", "uvicorn")
"""What several of `up`'s services need, and so is imported once before they are forked. None may start a thread."""


def import_structlog_without_rich() -> None:
    """structlog imports Rich if it can, for a console format that services do not use. It takes a tenth of a second."""
    sys.modules["rich"] = None  # type: ignore[assignment]
    try:
        import structlog  # noqa: F401
    finally:
        del sys.modules["rich"]
