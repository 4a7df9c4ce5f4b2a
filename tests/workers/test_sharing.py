import numpy as np
import pandas as pd
import psutil
from scipy import sparse

from crowdlearn.workers.sharing import load, store


def test_tables_and_matrices_come_back_equal(tmp_path, customers):
    table, matrix = customers("bill", rows=9000), sparse.random(500, 300, 0.1, format="csr", rng=0)
    for rows in (0, 3, 9000):  # Read, and mapped.
        store((table[:rows], matrix, np.arange(12).reshape(3, 4).T), tmp_path / "file")
        frame, again, turned = load(tmp_path / "file")
        pd.testing.assert_frame_equal(frame, table[:rows])
        assert (again != matrix).nnz == 0
        assert turned[1].tolist() == [1, 5, 9]


def test_loading_copies_neither_numbers_nor_text(tmp_path):
    rows = 2_000_000
    table = pd.DataFrame({"a": np.ones(rows), "b": pd.Series(["x" * 20]).repeat(rows).array})
    store(table, tmp_path / "file")

    def own_bytes():
        usage = psutil.Process().memory_info()
        return usage.rss - usage.shared

    before = own_bytes()
    copies = [load(tmp_path / "file") for _ in range(5)]
    assert own_bytes() - before < table.memory_usage(deep=True).sum() / 10
    assert all(copy.equals(table) for copy in copies)


def test_a_reader_that_writes_changes_only_its_own_view(tmp_path):
    store(np.zeros(10**6), tmp_path / "file")
    load(tmp_path / "file")[:] = 1
    assert not load(tmp_path / "file").any()
