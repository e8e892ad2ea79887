"""What `up` and each of its services do before their imports, since a desk pays for those once in every process."""

import sys


def import_structlog_without_rich() -> None:
    """structlog imports Rich if it can, for a console format that services do not use. It takes a tenth of a second."""
    sys.modules["rich"] = None  # type: ignore[assignment]
    try:
        import structlog  # noqa: F401
    finally:
        del sys.modules["rich"]
