import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import spec
from perceptron_lab import plot
from perceptron_lab.plots import figure

MARKUP = "</script><img src=x onerror=alert(1)>"


def test_the_three_curves():
    panels = {
        axes.get_title("left").split(" (")[0]: axes
        for axes in plot(spec.fixture("example1").problem).axes
    }
    values = {name: list(axes.lines[0].get_ydata()) for name, axes in panels.items() if name}
    assert values == {
        "Updates per epoch": [2, 1, 1, 2, 1],
        "Training errors": [1, 1, 1, 1, 2, 1, 1, 0],
        "Loss": [0, 7, 4, 1, 4, 5, 2, 0],
    }


def test_an_upright_line():
    plane = plot(spec.Problem([[1, 0], [-1, 0]], [1, -1], w0=[2, 0], b0=-1)).axes[0]
    line = next(drawn for drawn in plane.collections if getattr(drawn, "filled", True) is False)
    assert line.get_paths()[0].vertices[:, 0].tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "data",
    ["xor", "iris-sepals-dual", "no-epochs", "one-row", "exercise", "gram-xor", "xor --kernel rbf"],
)
def test_awkward_runs(perceptron, data):
    assert perceptron("plot", *data.split(), "-o", "p.png").status == 0
    with Image.open("p.png") as picture:
        assert picture.format == "PNG"


def test_a_gif_has_a_frame_per_state(perceptron):
    perceptron("plot", "example1", "-o", "p.gif")
    with Image.open("p.gif") as animation:
        assert animation.n_frames == 8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("has_font", [True, False])
def test_names_are_drawn_as_text(perceptron, write, monkeypatch, has_font):
    if not has_font:
        monkeypatch.setattr(figure, "font_families", lambda: ["DejaVu Sans"])
    elif len(figure.font_families()) == 1:
        pytest.skip("no font for Chinese is installed")
    write("data.csv", "密度,$a^$ --> <b>,label\n3,3,是\n4,3,是\n1,1,否\n")
    assert perceptron("plot", "data.csv", "-o", "p.svg").status == 0
    assert ("密度" in Path("p.svg").read_text()) == has_font
    assert not [node for node in ElementTree.parse("p.svg").iter() if node.tag.endswith("}b")]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_in_a_browser(perceptron, write):
    write("data.csv", f"{MARKUP},密度,label\n3,3,<b>yes\n4,3,<b>yes\n1,1,<b>no\n")
    perceptron("plot", "data.csv", "-o", "p.html")
    address, requests, errors = Path("p.html").resolve().as_uri(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        assert page.locator("tbody tr").count() == 8 and page.locator("#line").count() == 1
        for _ in range(3):
            page.locator("#step").press("ArrowLeft")
        assert page.inner_text("#caption") == "update 4 on x3: w = (0, 0), b = -2 (no line)"
        assert page.locator("#line").count() == 0
        assert page.locator("[aria-current] td").all_inner_texts()[:3] == ["4", "3", "x3"]
        assert MARKUP in page.text_content("#plane") and "<b>yes" in page.inner_text("#legend")
        assert page.locator("img, b").count() == 0
    assert (requests, errors) == ([address], [])
