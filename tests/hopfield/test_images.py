import io

import numpy as np
import pytest
from PIL import Image

from hopinion import Hopfield, InputError
from hopinion.hopfield import letters, read_image, read_images

LETTER = letters("F")[0, :, 4:28]
INK = LETTER > 0


def encoded(pixels, kind="PNG", mode=None, **options):
    image, file = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(file, kind, **options)
    return file.getvalue()


def painted(ink, ground, dtype=np.uint8, zoom=1):
    return np.array([ground, ink], dtype)[INK.repeat(zoom, 0).repeat(zoom, 1).astype(int)]


def rotated_photo():
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    return encoded(np.rot90(painted((60, 40, 30), (200, 190, 170), zoom=40)), "JPEG", exif=exif)


@pytest.mark.parametrize(
    "picture",
    [
        encoded(~INK),
        encoded(painted(0, 1)[..., None].repeat(3, 2) * 255, "BMP"),
        encoded(painted(150, 190)),
        encoded(painted(10, 60), "GIF"),
        encoded(painted((200, 0, 0), (255, 255, 120)), "WEBP", lossless=True),
        encoded(painted((0, 0, 200), (255, 255, 255), zoom=8), "JPEG", "CMYK"),
        encoded(painted((0, 0, 0, 255), (0, 0, 0, 0))),
        encoded(painted((90, 255), (0, 0))),
        encoded(painted(40, 0), "PNG", "P", transparency=0),
        encoded(painted(20_000, 50_000, np.uint16)),
        encoded(painted(300, 900, np.uint16), "TIFF"),
        encoded(painted(0.1, 0.4, np.float32), "TIFF"),
        encoded(painted(0, 255, zoom=13)),
        rotated_photo(),
    ],
    ids=lambda _: "",
)
def test_a_drawing_is_the_same_however_it_was_saved(picture):
    assert np.array_equal(read_image(picture, size=32), LETTER)


def test_a_white_drawing_on_a_transparent_ground_shows():
    assert np.array_equal(read_image(encoded(painted((255, 255, 255, 255), (255, 255, 255, 0)))), -LETTER)


def test_plain_pictures():
    assert (
        read_images([encoded(np.full((3, 3), level, np.uint8)) for level in (0, 255)])[:, 0, 0] == [1, -1]
    ).all()


def test_pictures_of_other_sizes_share_one_frame():
    wide, large, small = read_images([encoded(~INK.T), encoded(painted(0, 255, zoom=20)), encoded(~INK)])
    assert wide.shape == (128, 128)
    assert np.array_equal(large, small)
    assert np.array_equal(wide, small.T)
    assert np.array_equal(small[::4, 16:112:4], LETTER)


def test_a_torn_photo_is_split_like_the_whole_one():
    photo = np.random.default_rng(1).integers(20, 140, (60, 60), np.uint8)
    torn = np.where(np.arange(60)[:, None] < 30, np.uint8(255), photo)
    whole, part = read_images([encoded(photo), encoded(torn)])
    assert (whole[30:] == part[30:]).mean() > 0.9


def test_digits_need_the_pseudo_inverse():
    digits = letters("0123456789")
    assert not Hopfield.store(digits).stable.any()
    assert Hopfield.store(digits, learning="pseudo-inverse").stable.all()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 5 5\n", "not a picture"),
        (rotated_photo()[:3000], "cannot read the picture: .*truncated"),
        ("absent.png", "cannot read absent.png: No such file"),
        (INK, "a path or bytes"),
    ],
    ids=lambda _: "",
)
def test_what_is_no_picture_is_named(source, message):
    with pytest.raises(InputError, match=message):
        read_image(source)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM", "AVIF"])
def test_a_damaged_file_is_read_or_refused_and_nothing_else(kind):
    Image.fromarray(painted(0, 255)).convert("RGB").save(file := io.BytesIO(), kind)
    whole, refused = file.getvalue(), 0
    for place in range(0, min(len(whole), 300), 7):
        for content in (whole[:place], whole[:place] + b"\x01" + whole[place + 1 :]):
            try:
                read_image(content, size=4)
            except InputError:
                refused += 1
    assert refused


def test_a_photo_of_a_hundred_megapixels_gives_no_warning(monkeypatch, recwarn):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", INK.size - 1)
    assert np.array_equal(read_image(encoded(~INK)), LETTER)
    assert not recwarn
    with pytest.raises(InputError, match="too many pixels"):
        read_image(encoded(painted(0, 255, zoom=2)))


def test_a_letter_that_the_font_lacks_is_named():
    with pytest.raises(InputError, match="cannot draw 'ł'"):
        letters("Hołyst")


def test_a_folder_stands_for_its_pictures(tmp_path):
    for name, ink in (("b.png", INK), ("a.PNG", ~INK)):
        Image.fromarray(~ink).save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("")
    assert np.array_equal(read_images(tmp_path) > 0, [~INK, INK])
