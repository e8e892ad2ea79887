"""Which of a specialist's live versions a conversation gets."""

import zlib
from collections import Counter
from collections.abc import Sequence

from router.messages import Manifest


def choose_version(live: Sequence[Manifest], conversation_id: str, pinned: str | None) -> Manifest:
    """A conversation stays on its version, and a new one draws a lot. `live` has the newest first."""
    if len(live) == 1:
        return live[0]
    if kept := next((manifest for manifest in live if manifest.version == pinned), None):
        return kept
    return _holder(live, zlib.crc32(f"{conversation_id} {live[0].name}".encode()) % 100)


def shares(live: Sequence[Manifest]) -> Counter[str]:
    """The percent of new conversations that each version gets."""
    return Counter(_holder(live, lot).version for lot in range(100) if live)


def _holder(live: Sequence[Manifest], lot: int) -> Manifest:
    """What the shares leave goes to the newest version without one, or else to the largest."""
    for manifest in live:
        if manifest.traffic is not None and (lot := lot - manifest.traffic) < 0:
            return manifest
    return max(live, key=lambda manifest: 101 if manifest.traffic is None else manifest.traffic)
