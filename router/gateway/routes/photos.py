"""The routes for a conversation's photos, which only its customer and operators can see."""

import sys
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from router.core.photos import Photo
from router.gateway.auth import Customer, Operator
from router.gateway.routes import Backend

_FILE = {"schema": {"type": "string", "format": "binary"}}
_TAKES_A_FILE: dict[str, Any] = {
    "max_body_size": sys.maxsize,  # the route holds it to `photos.megabytes`, once it has checked the token
    "openapi_extra": {"requestBody": {"required": True, "content": {"image/*": _FILE}}},
}
_GIVES_A_JPEG: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/jpeg": _FILE}}}}
_PRIVATE = {"Cache-Control": "private, no-store", "X-Content-Type-Options": "nosniff"}


class ConversationPhotos(BaseModel):
    photos: list[Photo] = Field(description="The oldest first.")


def add_photo_routes(api: APIRouter, backend: Backend) -> None:
    photos, conversations = backend.photos, backend.conversations

    @api.post("/v1/conversations/{id}/photos", tags=["photos"], status_code=201, **_TAKES_A_FILE)
    async def send_photo(caller: Customer, id: str, request: Request) -> Photo:
        """The body is a JPEG, PNG or WebP file. It starts no turn, and the same file again is the same photo."""
        await conversations.head(id, caller.customer)
        photos.check_size(int(request.headers.get("content-length", 0)))
        upload = bytearray()
        async for chunk in request.stream():
            upload += chunk
            photos.check_size(len(upload))
        return await photos.keep(id, caller.customer, bytes(upload))

    @api.get("/v1/conversations/{id}/photos", tags=["photos"])
    async def list_photos(caller: Customer, id: str) -> ConversationPhotos:
        """Those that the conversation holds."""
        return ConversationPhotos(photos=await photos.listed(id, caller.customer))

    @api.get("/v1/conversations/{id}/photos/{photo_id}", tags=["photos"], **_GIVES_A_JPEG)
    async def get_photo(caller: Customer, id: str, photo_id: str) -> Response:
        """As it is kept: an upright JPEG with no metadata."""
        return Response(await photos.read(id, caller.customer, photo_id), 200, _PRIVATE, "image/jpeg")

    @api.delete("/v1/conversations/{id}/photos/{photo_id}", tags=["photos"], status_code=204)
    async def erase_photo(caller: Customer, id: str, photo_id: str) -> None:
        """Staff can then no longer see it."""
        await photos.erase(id, caller.customer, photo_id)

    @api.get("/v1/operator/conversations/{id}/photos/{photo_id}", tags=["handoff"], **_GIVES_A_JPEG)
    async def read_photo(_: Operator, id: str, photo_id: str) -> Response:
        """One of the photos that the conversation's ticket lists."""
        return Response(await photos.read(id, await conversations.owner(id), photo_id), 200, _PRIVATE, "image/jpeg")
