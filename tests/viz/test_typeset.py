"""A formula is typeset a term at a time, and comes out as mathtext would set the whole of it."""

import gc
import random

import numpy as np
import pytest
from matplotlib.path import Path
from matplotlib.textpath import TextToPath

from chalkgrad.viz.scene import typeset
from chalkgrad.viz.scene.fonts import EM

PIECES = [
    *"xW1,+-=<()[]/|!", "0.25", "7.", "x'", "x^2", "w_1^2", "w_{12}", "10^{-7}", r"{\times}",
    r"\cdot", r"\partial", r"\alpha", r"\;", r"\ ", r"\{", r"\}", r"\sin", r"\log_2", r"\max_{i}",
    r"\sum_{i=1}^n", r"\hat y", r"\vec{v}", r"\dfrac{a+1}{b}", r"\sqrt{x}", r"\sqrt[2n]{x}",
    r"\mathrm{tanh}", r"\operatorname{f}", r"\left(a-b\right)", r"\left\{x\right.", r"\bf", r"\rm",
]  # fmt: skip


def test_terms_add_up_to_the_whole_formula():
    rng, whole = random.Random(0), TextToPath()
    for _ in range(150):
        formula = f"${' '.join(rng.choices(PIECES, k=6))} z$"
        ours = typeset.outline(formula)
        vertices, codes = whole.get_text_path(typeset._COMPUTER_MODERN, formula, ismath=True)
        expected = np.array(vertices)[np.array(codes) != Path.CLOSEPOLY] / EM
        found = ours.vertices[ours.codes != Path.CLOSEPOLY]
        across, up = (np.sort(found, axis=0) - np.sort(expected, axis=0)).T
        # mathtext rounds a formula's height, which lifts all of it by up to a unit.
        assert abs(across).max() < 1e-6 and np.ptp(up) < 1e-6 and abs(up[0]) <= 1 / EM, formula
        width, _, _ = whole.get_text_width_height_descent(formula, typeset._COMPUTER_MODERN, True)
        assert ours.width == pytest.approx(width / EM), formula


@pytest.mark.parametrize("font", ["bf", "it", "tt", "sf", "cal", "bb", "frak", "scr"])
def test_a_change_of_font_logs_no_warning(font, caplog):
    assert typeset.outline(rf"$\{font} R$").width > 0
    assert not caplog.records


def test_a_new_number_is_set_from_terms_that_are_known():
    typeset.outline(r"$\dfrac{\partial L}{\partial w} = 0.1234$")
    before = typeset._term.cache_info().misses
    typeset.outline(r"$\dfrac{\partial L}{\partial w} = 0.1432$")
    assert typeset._term.cache_info().misses == before


@pytest.mark.parametrize("maths", ["a x^", r"a \hat", "a {b c", "a} b", r"a \left( b", "a b_1_2"])
def test_bad_maths_is_refused(maths):
    with pytest.raises(ValueError, match="can't typeset"):
        typeset.outline(f"${maths}$")
    assert gc.isenabled()


def test_a_collector_that_was_off_stays_off():
    gc.disable()
    try:
        typeset.outline.__wrapped__("$x + 1$")
        assert not gc.isenabled()
    finally:
        gc.enable()
