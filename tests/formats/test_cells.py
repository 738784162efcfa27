import random

import pytest

from threshnet.formats.tables.cells import Bounds, Cells


@pytest.mark.kernels
def test_cells_equal_splitting_each_row(monkeypatch):
    monkeypatch.setattr("threshnet.formats.tables.cells._FIRST_SLOTS", 8)  # so that it must grow
    rng = random.Random(0)
    for _ in range(200):
        words = ["".join(rng.choices("ab β", k=rng.randrange(4))) for _ in range(30)]
        rows = [
            ",".join(rng.choices(words, k=rng.randint(1, 5))) for _ in range(rng.randint(1, 20))
        ]
        columns = rng.sample(range(6), rng.randint(1, 4))
        cells = Cells.of(Bounds.of(rows, ","), columns)
        assert len(set(cells.words)) == len(cells.words)
        for position, column in enumerate(columns):
            expected = [[*row.split(","), *[""] * 6][column].strip() for row in rows]
            assert cells.column(position) == expected
