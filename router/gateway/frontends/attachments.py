"""Images in a frontend's message. One that came with its bytes is kept, and an address is never fetched."""

import base64
from collections.abc import Sequence

from router.gateway.frontends.relay import Aside, Relay, Services
from router.gateway.problems import Problem
from router.language.text import detect_language
from router.messages import Text

_MAX_IN_A_MESSAGE = 20


async def keep_images(services: Services, relay: Relay, customer: str, urls: Sequence[str], text: str) -> list[Aside]:
    """Return what to tell the customer of them. An image that is refused does not stop the message beside it."""
    language = detect_language(text, relay.told.language)
    remarks = [await _keep(services, relay.conversation_id, customer, url) for url in urls[:_MAX_IN_A_MESSAGE]]
    if len(urls) > _MAX_IN_A_MESSAGE:
        remarks.append(services.wording.photo_too_many)
    return [Aside(remark[language]) for remark in dict.fromkeys(remarks)]


async def _keep(services: Services, conversation_id: str, customer: str, url: str) -> Text:
    wording = services.wording
    if url[:5].lower() != "data:":
        return wording.photo_link
    try:
        upload = base64.b64decode(url.partition(",")[2])
    except ValueError:
        return wording.photo_unreadable
    try:
        await services.photos.keep(conversation_id, customer, upload)
    except Problem as problem:
        refusals = {
            "not_a_photo": wording.photo_unreadable,
            "photo_too_large": wording.photo_too_large,
            "too_many_photos": wording.photo_too_many,
        }
        return refusals.get(problem.document.code, wording.photo_not_kept)
    return wording.photo_kept
