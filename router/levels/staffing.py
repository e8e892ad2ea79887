"""`[handoff]` in switchdesk.toml."""

from pydantic import Field

from router.messages import Strict


class HandoffSettings(Strict):
    away_seconds: float = Field(90, ge=1, le=3_600)
    """An operator unheard for this long is gone. A browser slows a hidden tab's timers to one a minute."""
    reply_seconds: float = Field(300, ge=1, le=86_400)
    """The longest that a customer waits for the operator who has their conversation."""
