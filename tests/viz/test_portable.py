"""Other programs read our files as we mean them: Chromium, rsvg-convert, Poppler and Mermaid."""

import html
import io
import json
import re
import subprocess

import numpy as np
import pytest
from awkward_labels import LABELS
from PIL import Image, ImageFilter

import chalkgrad as cg
from chalkgrad import Value

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore:no installed font")]


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, timeout=300).stdout


def chromium(folder, *arguments):
    options = "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"
    return run("chromium", *options, f"--user-data-dir={folder / 'profile'}", *arguments)


@pytest.fixture
def drawing():
    W = cg.tensor([[1.0, -2.0], [0.5, 3.0]], requires_grad=True)
    x = cg.tensor([1.0, 2.0])
    L = (cg.sigmoid(W @ x) ** 2).sum()
    L.backward()
    return cg.draw(L, path=W, title=r"größe: $\sqrt{\frac{a}{b}}$")


def assert_looks_like(image, drawing):
    ours = Image.open(io.BytesIO(drawing.png))
    paper = Image.new("RGBA", ours.size, "white")
    theirs = Image.alpha_composite(paper, image.convert("RGBA").resize(ours.size))
    a, b = (np.asarray(i.convert("L").filter(ImageFilter.BoxBlur(4)), int) for i in (ours, theirs))
    assert np.abs(a - b).max() < 60


def test_rsvg_draws_it_on_a_transparent_background(drawing, tmp_path):
    image = Image.open(io.BytesIO(run("rsvg-convert", drawing.save(tmp_path / "figure.svg"))))
    assert image.getpixel((0, 0))[3] == 0
    assert_looks_like(image, drawing)


def test_poppler_draws_the_pdf(drawing, tmp_path):
    png = run("pdftoppm", "-png", "-r", "144", drawing.save(tmp_path / "figure.pdf"))
    assert_looks_like(Image.open(io.BytesIO(png)), drawing)


def test_chromium_draws_it_after_another_on_the_same_page(drawing, tmp_path):
    other = cg.draw(Value(1.0) + 2, theme="dark").svg
    page = tmp_path / "page.html"
    page.write_text(f'<body style="margin:0"><div hidden>{other}</div>{drawing.svg}', "utf-8")
    shot = tmp_path / "shot.png"
    chromium(tmp_path, f"--screenshot={shot}", "--window-size=2000,1400", page.as_uri())
    size = Image.open(io.BytesIO(drawing.png)).size
    assert_looks_like(Image.open(shot).crop((0, 0, *size)), drawing)


def test_mermaid_parses_it_and_shows_every_label_as_typed(tmp_path):
    run("npm", "install", "--silent", "--ignore-scripts", "--prefix", tmp_path, "mermaid")
    labels = [*LABELS, "direction TB", "¶ß"]
    charts = [
        cg.draw(Value(1.0, label=label) + 1, view=view, title=label, values=False, grads=False)
        for label in labels
        for view in ("flow", "circuit")
    ]
    sources = json.dumps([chart.to_mermaid() for chart in charts]).replace("</", r"<\/")
    page = tmp_path / "page.html"
    page.write_text(
        f"""<meta charset="utf-8"><div id="chart"></div><pre id="found"></pre>
        <script src="node_modules/mermaid/dist/mermaid.min.js"></script>
        <script>(async () => {{
          const labels = [];
          for (const source of {sources}) {{
            await mermaid.parse(source);
            chart.innerHTML = (await mermaid.render("m" + labels.length, source)).svg;
            labels.push([...chart.querySelectorAll(".node")].map(n => n.textContent));
          }}
          found.textContent = JSON.stringify(labels);
        }})().catch(error => found.textContent = JSON.stringify(String(error)))</script>""",
        "utf-8",
    )
    dom = chromium(tmp_path, "--virtual-time-budget=60000", "--dump-dom", page.as_uri()).decode()
    found = json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', dom, re.S)[1]))
    assert isinstance(found, list), found
    assert [len(nodes) for nodes in found] == [2] * len(charts)
    shown = ["".join(nodes[0].split()) for nodes in found]
    assert shown == ["".join(label.split()) for label in labels for _ in range(2)]
