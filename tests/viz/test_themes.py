"""Text stands out from what it lies on, and colours with a meaning survive colour blindness."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import chalkgrad as cg
from chalkgrad.viz.themes import LIGHT, THEMES, Look

# Linear RGB as seen without the red or the green cone (after Viénot, Brettel and Mollon).
PROTAN = [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]]
DEUTAN = [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]]


def linear(color):
    rgb = np.array(to_rgb(color))
    return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def contrast(a, b):
    dark, light = sorted(linear(color) @ [0.2126, 0.7152, 0.0722] + 0.05 for color in (a, b))
    return light / dark


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_text_has_contrast_on_every_card(theme):
    for ground in (theme.paper, *(look.fill for look in theme.roles.values())):
        for text in (theme.ink, theme.muted, theme.value, theme.gradient):
            assert contrast(text, ground) >= 4.5, (text, ground)


@pytest.mark.parametrize("eye", [PROTAN, DEUTAN])
@pytest.mark.parametrize("theme", [THEMES["light"], THEMES["dark"]], ids=["light", "dark"])
def test_meanings_stay_apart(theme, eye):
    outlines = [theme.roles[role].stroke for role in ("input", "parameter", "output")]
    pairs = [(theme.value, theme.gradient), (theme.positive, theme.negative)]
    for pair in [*pairs, *combinations(outlines, 2)]:
        a, b = (np.clip(eye @ linear(color), 0, 1) ** (1 / 2.2) for color in pair)
        assert np.linalg.norm(a - b) > 0.15, pair


def files_in(color):
    roles = {**LIGHT.roles, "input": Look(color, color)}
    theme = replace(LIGHT, paper=color, ink=color, wire=color, palette=[color], roles=roles)
    drawing = cg.draw(cg.Value(1.0, "x") + 1, theme=theme)
    text = drawing._repr_svg_(), drawing.to_mermaid(), drawing.to_graphviz().source
    return *text, drawing.png, drawing.pdf


@pytest.mark.parametrize(
    ("color", "in_hex"),
    [
        ("tab:blue", "#1f77b4"),
        ("xkcd:sky blue", "#75bbfd"),
        ("k", "#000000"),
        ("0.2", "#333333"),
        ((1, 0, 0.2), "#ff0033"),
        (("red", 0.4), "#ff000066"),
        ("none", "#00000000"),
    ],
)
def test_any_matplotlib_colour_works_in_every_format(color, in_hex):
    files = files_in(color)
    assert files == files_in(in_hex)
    assert f'stroke="{in_hex[:7]}"' in files[0]
    assert ("stroke-opacity" in files[0]) == (len(in_hex) > 7)
    for paint in re.findall(r'(?:fill|stroke)="(.*?)"', files[0]):
        assert re.fullmatch("#[0-9a-f]{6}|none", paint)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wire": "bleu"}, "wire must be a matplotlib colour"),
        ({"palette": ["red", None]}, "palette must be a matplotlib colour"),
        ({"palette": "red"}, "list of colours"),
        ({"roles": {}}, "needs a Look for input"),
    ],
)
def test_a_bad_theme_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        replace(LIGHT, **change)


def test_paper_that_can_be_seen_through_lies_on_white():
    assert replace(LIGHT, paper="none").paper == "#ffffff"
    assert replace(LIGHT, paper=("red", 0.4)).paper == "#ff9999"
