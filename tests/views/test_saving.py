import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import pytest
from PIL import Image

import threshnet as tn
from threshnet import views
from threshnet.dynamics import Orbit

pytestmark = pytest.mark.filterwarnings("error")


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).findall(".//{*}text")]


@pytest.mark.parametrize(
    ("make", "picture"),
    [
        (lambda net: net, None),
        (lambda net: net, views.plot_weights),
        (tn.landscape, None),
        (lambda net: Orbit.of(net, net.state()), None),
        (lambda net: tn.screen(net, markers=net.names), None),
    ],
)
def test_names_stay_text(awkward, tmp_path, make, picture):
    views.save_plot(make(awkward), tmp_path / "a.svg", picture=picture)
    texts = svg_texts(tmp_path / "a.svg")
    assert {"$a_{$", "β-катенин", "=1+1 & {{ 7*7 }}"} <= set(texts)
    assert any(text.startswith("<script>") for text in texts)
    assert any(text.startswith("yyy") and "…" in text and len(text) < 30 for text in texts)


@pytest.mark.parametrize(
    ("suffix", "magic"),
    [("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml"), ("eps", b"%!PS"), ("tif", b"II")],
)
def test_formats(yeast, tmp_path, suffix, magic):
    views.save_plot(yeast.network, path := tmp_path / f"a.{suffix}", dpi=30)
    assert path.read_bytes().startswith(magic)


@pytest.mark.parametrize("suffix", ["svg", "pdf"])
def test_one_picture_gives_one_file(awkward, tmp_path, suffix):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        views.save_plot(awkward, path)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_nothing_is_cut_off(awkward, tmp_path):
    views.save_plot(tn.landscape(awkward), tmp_path / "a.png", dpi=60)
    with Image.open(tmp_path / "a.png") as image:
        left, top, right, bottom = image.convert("L").point(lambda grey: grey < 250).getbbox()
        assert 0 < min(left, top, image.width - right, image.height - bottom) < 12


def test_a_failure_leaves_the_old_file(yeast, tmp_path):
    (path := tmp_path / "a.png").write_text("old")
    with pytest.raises(ValueError, match="no picture of a list"):
        views.save_plot([1], path)
    with pytest.raises(ValueError, match=r"ends in one of \.png"):
        views.save_plot(yeast, tmp_path / "a.txt")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_settings_are_left_alone(yeast, tmp_path):
    with mpl.rc_context({"pdf.fonttype": 3, "svg.fonttype": "path", "figure.autolayout": True}):
        before = dict.copy(mpl.rcParams)
        views.save_plot(yeast, tmp_path / "a.svg")
        assert dict.copy(mpl.rcParams) == before


def test_only_new_axes_need_pyplot(tmp_path):
    script = """
import sys, threshnet as tn
net = tn.Network([[0, 1], [1, 0]])
tn.views.save_plot(net, "a.png")
assert not {"matplotlib.pyplot", "pandas"} & set(sys.modules)
import matplotlib.pyplot as plt
plt.switch_backend("agg")
assert tn.views.plot_wiring(net) is plt.gca()
plt.savefig("b.png")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
