import json
from pathlib import Path

from tests.views.html_report.test_page import Page


def test_the_command(cli):
    Path("toggle.topo").write_text("Source Target Type\nA B 2\nB A 2\n")
    outcome = cli("report", "toggle.topo", "-o", "a.html", "--asynchronous", "--json")
    claims = json.loads(outcome.out)["claims"]
    assert [claim["status"] for claim in claims] == ["proved"] * 4
    assert Page("a.html").text.startswith("toggle.topo")
    assert all(claim["text"] in Page("a.html").text for claim in claims)
    assert cli("report", "toggle.topo", "-o", "toggle.topo").status == 2
