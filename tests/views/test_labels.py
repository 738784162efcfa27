import pytest

import threshnet as tn
from tests.views.test_saving import svg_texts
from threshnet import views
from threshnet.views.labels import as_text, shortened

pytestmark = pytest.mark.filterwarnings("error")


def test_shortened_names_stay_distinct_and_on_one_line():
    names = ["a" * 40 + digit + "a" * 40 for digit in "12"] + ["two\nlines\x1b"]
    assert len(set(shortened(names))) == 3
    assert shortened(names)[2] == r"two\nlines\x1b"


def test_a_letter_that_the_usual_font_lacks_comes_from_another(tmp_path):
    name = "\N{CIRCLED LATIN CAPITAL LETTER A}"  # in STIX, which Matplotlib brings
    assert as_text([name])["fontfamily"][-1] not in ("DejaVu Sans", "sans-serif")
    views.save_plot(tn.Network([[1]], names=[name]), tmp_path / "a.png", dpi=30)


def test_a_letter_that_no_font_has_gives_one_warning(tmp_path):
    net = tn.Network([[1]], names=["\U0010fffd"])
    with pytest.warns(UserWarning, match="No installed font") as caught:
        views.save_plot(net, tmp_path / "a.png", dpi=30)
    assert len(caught) == 1
    views.save_plot(net, tmp_path / "a.svg")
    assert "\U0010fffd" in svg_texts(tmp_path / "a.svg")
