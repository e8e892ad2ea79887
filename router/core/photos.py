"""A photo belongs to a conversation, and is for staff to look at. No specialist and no model is given one."""

from datetime import datetime
from typing import Final

from pydantic import Field

from router.messages import Draft, Strict

PHOTOS: Final = "_photos"
"""Among a draft's `slots`, since wire version 1 has no field for it: its proposal asks for photos."""


class Photo(Strict):
    id: str
    width: int
    height: int
    size: int = Field(description="In bytes, as it is kept.")
    at: datetime


def asks_for_photos(draft: Draft) -> bool:
    return draft.slots.get(PHOTOS) is True
