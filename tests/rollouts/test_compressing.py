import random
from types import SimpleNamespace

import pytest
import zstandard

from rollouts import compressing


@pytest.mark.parametrize("many_at_once", [compressing.CAN_DO_MANY, False])
def test_each_row_gets_its_own_text_back(monkeypatch, many_at_once):
    monkeypatch.setattr(compressing, "CAN_DO_MANY", many_at_once)
    monkeypatch.setattr(compressing, "HANDFUL_BYTES", 1000)
    texts = [random.Random(size).randbytes(size) * 2 for size in (1, 300, 200, 40, 5000, 7, 8)]
    rows = [SimpleNamespace(body=text) for text in texts]
    with compressing.Compressor() as compressor:
        for row in rows:
            compressor.add(row)
        compressor.finish()
        assert [zstandard.decompress(row.body) for row in rows] == texts
