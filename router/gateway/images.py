"""An uploaded image is never kept as it came: its pixels are drawn on a new JPEG, and nothing else is copied."""

from dataclasses import dataclass
from io import BytesIO

from PIL import Image, ImageOps

from router.gateway.problems import Problem

LONGEST_SIDE = 2_048
_FORMATS = ("JPEG", "PNG", "WEBP")


@dataclass(frozen=True, slots=True)
class Jpeg:
    data: bytes
    width: int
    height: int


def reencode(upload: bytes, megapixels: int) -> Jpeg:
    """Turn it upright and scale it down. This blocks, and its pixels are counted before any is decoded."""
    too_many = Problem(413, "photo_too_large", f"A photo may have {megapixels} megapixels at most.")
    try:
        with Image.open(BytesIO(upload), formats=_FORMATS) as image:
            canvas = _redrawn(image) if image.width * image.height <= megapixels * 1_000_000 else None
    except Image.DecompressionBombError as error:
        raise too_many from error
    except Exception as error:  # a damaged file makes Pillow raise errors of many kinds
        raise Problem(415, "not_a_photo", "The body must be a whole JPEG, PNG or WebP file.") from error
    if canvas is None:
        raise too_many
    canvas.save(written := BytesIO(), "JPEG", quality=85)
    return Jpeg(written.getvalue(), *canvas.size)


def _redrawn(image: Image.Image) -> Image.Image:
    image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "I;16":  # converting would clip its values, where they must be scaled
        image = image.point(lambda value: value / 256).convert("L")
    if image.mode != "RGB":
        image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    canvas = Image.new("RGB", image.size, "white")
    canvas.paste(image, mask=image if image.mode == "RGBA" else None)
    return canvas
