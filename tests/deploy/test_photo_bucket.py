"""The store of photos, on a NATS that has the desk's accounts."""

import pytest
from nats.js.errors import APIError

from router.bus.photos import PhotoBucket
from router.settings.sections import PhotoLimits


async def test_a_full_bucket_refuses_a_photo_drops_none_and_can_be_erased(fenced):
    settings = fenced.settings.model_copy(update={"photos": PhotoLimits(store_megabytes=1)})
    bucket, photo = PhotoBucket(fenced.desk, settings), bytes(600_000)
    assert await bucket.names() == []
    await bucket.put("c1/a", photo)
    with pytest.raises(APIError):
        await bucket.put("c1/b", photo)
    assert (await bucket.names(), await bucket.get("c1/a")) == (["c1/a"], photo)

    await bucket.erase("c1/a")
    await bucket.put("c1/b", photo)
    assert (await bucket.names(), await bucket.get("c1/a")) == (["c1/b"], None)
