"""The settings for mailing a customer who has left."""

from pydantic import Field, HttpUrl

from router.messages import Strict


class MailSettings(Strict):
    link: HttpUrl | None = Field(None, description="The chat's address, or a page with the widget. Mails lead there.")
    grace_seconds: float = Field(30, ge=0, le=3_600, description="What is read within this time is not mailed.")
    per_address_per_day: int = Field(10, ge=1, le=1_000, description="Mails to an address that a customer typed.")
