"""Rate limits counted in this process, where a desk would ask a coordinator."""

from time import monotonic

from router.messages import PermitRequest

_MAX_WINDOWS = 100_000


class LocalPermits:
    """A proposal's one attempt is always granted: `Proposals` never asks twice."""

    def __init__(self) -> None:
        self._windows: dict[tuple[str, str], tuple[float, int]] = {}

    async def __call__(self, request: PermitRequest) -> bool:
        if (limit := request.rate_limit) is None:
            return True
        key, now = (request.tool, request.customer if limit.per == "customer" else ""), monotonic()
        closes, calls = self._windows.pop(key, (now, 0))
        if closes <= now:
            closes, calls = now + limit.seconds, 0
        self._windows[key] = (closes, calls + 1)
        if len(self._windows) > _MAX_WINDOWS:
            del self._windows[next(iter(self._windows))]
        return calls < limit.calls
