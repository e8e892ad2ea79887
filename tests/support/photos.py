"""Pictures for tests, as a phone would save them."""

from io import BytesIO

from PIL import ExifTags, Image

CAMERA = "Pocket camera 7"


def picture(size=(80, 40), kind="JPEG", *, orientation=1, colour="red"):
    """Its left half has the colour and its right half is blue. It names its camera and where it was taken."""
    image = Image.new("RGB", size, "blue")
    image.paste(colour, (0, 0, size[0] // 2, size[1]))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = orientation, CAMERA
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    image.save(written := BytesIO(), kind, exif=exif, comment=CAMERA, xmp=CAMERA.encode())
    return written.getvalue()


def chosen(data, name="photo.jpg"):
    """A file as Playwright's `set_input_files` takes it."""
    return {"name": name, "mimeType": "image/jpeg", "buffer": data}
