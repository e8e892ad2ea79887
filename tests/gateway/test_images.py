"""What is kept of an uploaded image."""

import random
from io import BytesIO

import pytest
from PIL import Image

from router.gateway.images import reencode
from router.gateway.problems import Problem
from tests.support.photos import CAMERA, picture


def saved(image, kind):
    image.save(written := BytesIO(), kind)
    return written.getvalue()


def kept(upload):
    return Image.open(BytesIO(reencode(upload, 50).data))


def refusal(upload, megapixels=50):
    with pytest.raises(Problem) as raised:
        reencode(upload, megapixels)
    return raised.value.document.code


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photo_is_turned_upright_and_loses_its_metadata(kind):
    upload = picture((80, 40), kind, orientation=6) + b"and a trailer"
    assert CAMERA.encode() in upload
    data, image = reencode(upload, 50).data, kept(upload)
    assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (40, 80), {})
    assert image.getpixel((20, 10))[0] > 200 and image.getpixel((20, 70))[2] > 200
    assert CAMERA.encode() not in data and b"trailer" not in data


def test_a_large_photo_is_scaled_down():
    assert kept(picture((4_096, 200))).size == (2_048, 100)


@pytest.mark.parametrize(
    ("mode", "colour", "grey"),
    [("RGBA", (0, 0, 0, 0), 255), ("LA", (0, 0), 255), ("I;16", 32_768, 128), ("1", 0, 0), ("P", (90, 90, 90), 90)],
)
def test_every_kind_of_pixel_keeps_its_look(mode, colour, grey):
    assert kept(saved(Image.new(mode, (8, 8), colour), "PNG")).getpixel((4, 4)) == pytest.approx((grey,) * 3, abs=3)


def test_pixels_are_counted_before_any_is_decoded():
    header_only = saved(Image.new("1", (1_001, 1_000)), "PNG")[:60]
    assert (refusal(header_only, 1), refusal(header_only, 2)) == ("photo_too_large", "not_a_photo")


def test_other_files_are_refused():
    others = b"", b"<svg/>", saved(Image.new("RGB", (8, 8)), "TIFF"), picture()[:-40]
    assert {refusal(each) for each in others} == {"not_a_photo"}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_file_is_kept_as_a_jpeg_or_refused():
    chance, outcomes = random.Random(1), set()
    for kind in ("JPEG", "PNG", "WEBP") * 40:
        upload = bytearray(picture(kind=kind))
        upload[chance.randrange(len(upload))] = chance.randrange(256)
        try:
            outcomes.add(Image.open(BytesIO(reencode(bytes(upload), 1).data)).format)
        except Problem as problem:
            outcomes.add(problem.document.code)
    assert outcomes - {"photo_too_large"} == {"JPEG", "not_a_photo"}
