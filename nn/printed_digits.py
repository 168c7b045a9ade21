"""Images of digits that need no download, drawn in the fonts that come with matplotlib."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn.arguments import amount, count, seeded

FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSerif-Bold", "STIXGeneralBol")


def glyph(character: int | str, font: str = "DejaVuSans-Bold") -> Tensor:
    """One digit or letter as an image of shape (48, 48), from 0 for black to 1 for white.

    `font` is one that comes with matplotlib, such as "DejaVuSerif" or "DejaVuSansMono".

    >>> cg.datasets.glyph(5).shape
    (48, 48)
    """
    from matplotlib import get_data_path  # These take long to import, and few models need them.
    from matplotlib.ft2font import FT2Font
    from PIL import Image, ImageDraw, ImageFont

    if len(str(character)) != 1:
        raise ValueError(f"a glyph is one digit or letter, not {character!r:.40}")
    files = {file.stem: file for file in Path(get_data_path(), "fonts", "ttf").glob("*.ttf")}
    if font not in files:
        raise ValueError(f"matplotlib has no font {font!r:.40}. It has {', '.join(sorted(files))}")
    if not FT2Font(str(files[font])).get_char_index(ord(str(character))):
        raise ValueError(f"the font {font} has no {character!r}")
    image, face = Image.new("L", (48, 48)), ImageFont.truetype(files[font], 42)
    ImageDraw.Draw(image).text((24, 39), str(character), fill=255, font=face, anchor="ms")
    return Tensor(np.array(image) / 255)


def digits(
    n: int = 1000,
    noise: float = 0.1,
    *,
    fonts: str | Sequence[str] = FONTS,
    seed: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Printed digits, not handwriting: each is a `glyph`, turned and moved at random and shrunk.

    It gives X of shape (n, 1, 16, 16), from 0 to 1, and integer labels y of shape (n,), shuffled.
    `noise` is the standard deviation of Gaussian noise on each pixel. Each image is in one of the
    `fonts`, and a `seed` gives the same data every time.

    >>> X, y = cg.datasets.digits(20, seed=0)
    >>> X.shape, y.shape
    ((20, 1, 16, 16), (20,))
    """
    from PIL import Image

    fonts = [fonts] if isinstance(fonts, str) else list(fonts)
    if not fonts:
        raise ValueError('fonts needs at least one name, such as "DejaVuSans"')
    glyphs = [[np.float32(glyph(digit, font).value) for font in fonts] for digit in range(10)]
    random = seeded(seed)
    labels = random.permutation(count("n", n)) % 10
    images = random.normal(0, amount("noise", noise), (len(labels), 1, 16, 16))
    for image, label in zip(images, labels, strict=True):
        upright = Image.fromarray(glyphs[label][random.integers(len(fonts))])
        moved = upright.rotate(random.uniform(-20, 20), translate=tuple(random.uniform(-7, 7, 2)))
        image += np.array(moved.reduce(3))
    return Tensor(images.clip(0, 1)), Tensor(labels)
