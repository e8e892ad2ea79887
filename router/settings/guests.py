"""The settings for visitors who have no token of the shop's."""

from pydantic import Field, SecretStr

from router.messages import Strict


class GuestSettings(Strict):
    enabled: bool | None = Field(None, description="Serve visitors who have no token. Unset, only the demo does.")
    secret: SecretStr | None = Field(None, min_length=32, description="Signs their tokens; else `jwt_secret` does.")
    lookup_url: str = Field("${SHOP_URL}/guest/order", description="Says whether an order has an email address.")
    lookup_headers: dict[str, str] = Field({"Authorization": "Bearer ${SHOP_TOKEN}"}, description="Sent with that.")
    token_seconds: int = Field(86_400, ge=60, description="How long a guest's visit lasts.")
    code_seconds: int = Field(600, ge=60, le=3_600, description="How long a mailed code can be entered.")
    codes_per_hour: int = Field(5, ge=1, description="For each order, each address and each visitor.")
    tries_per_hour: int = Field(10, ge=1, description="At entering a code, for each order, address and visitor.")
    visitors_per_hour: int = Field(2_000, ge=1, description="New guests on the whole desk, and as many codes.")
