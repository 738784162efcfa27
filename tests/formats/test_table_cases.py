"""Small files that are easily misread. The file of cases says what its fields mean."""

import itertools
import json
from pathlib import Path

import pytest

from threshnet import formats

CASES = json.loads(Path(__file__).with_name("table_cases.json").read_bytes())["cases"]
REFUSED = ("is_inhibition", "#1", "threshold", "directed", "#2", "Matrix", "t2")


def facts(found):
    """What a reader's result says, in the fields of a case."""
    if isinstance(found, dict):
        return {"signs": sorted([*pair, sign] for pair, sign in found.items())}
    if isinstance(found, formats.StateTable):
        return {"names": list(found.names), "labels": list(found.labels), "series": found.series()}
    return {"names": list(found.names), "edges": sorted(map(list, found.edges()))}


@pytest.mark.parametrize("case", CASES, ids=[f"{k}-{c['file']}" for k, c in enumerate(CASES)])
def test_a_file_is_read_rightly_or_refused_by_name(file, case):
    path = file(case["text"].encode(case.get("encoding", "utf-8")), case["file"])
    read = getattr(formats, case["reader"])
    if case.get("refusal_names") in REFUSED:
        with pytest.raises(ValueError, match=case["refusal_names"]):
            facts(read(path, **case["options"]))
    elif "rules" in case:
        net = read(path, **case["options"])
        assert sorted(net.names) == sorted(case["rules"])
        for state in itertools.product((0, 1), repeat=net.size):
            values = dict(zip(net.names, state, strict=True))
            assert net.step(state).tolist() == [eval(case["rules"][n], values) for n in net.names]
    else:
        found = facts(read(path, **case["options"]))
        expected = {key: case[key] for key in found if key in case}
        expected |= {key: sorted(case[key]) for key in ("edges", "signs") if key in case}
        assert expected
        assert {key: found[key] for key in expected} == expected
