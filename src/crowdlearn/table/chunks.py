"""Read a CSV or Parquet file a chunk at a time, each chunk as `open_table` would read it."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.io.common import infer_compression

from crowdlearn.table.reader import Reader, TableFile
from crowdlearn.table.reading import ReadOptions, read_with

Pieces = Generator[tuple[pd.DataFrame, float], None, None]
"""Rows, and the share of the file that has been read with them."""


def open_chunks(
    path: Path, options: ReadOptions, expected: Sequence[str], rows: int
) -> Iterator[tuple[TableFile, float]]:
    """At least one chunk, each with the share that is done. Other formats come whole."""
    with closing(_ChunkReader(path, rows)) as reader:
        while True:
            yield read_with(reader, options, expected), reader.done
            if reader.is_last:
                return


class _ChunkReader(Reader):
    """Each time that it is asked to read the file, it takes the next rows."""

    def __init__(self, path: Path, rows: int) -> None:
        super().__init__(path)
        self.rows, self.done = rows, 1.0
        self._pieces: Pieces | None = None

    def call(self, function: str, **arguments: Any) -> None:
        if function not in _SPLITTERS:
            super().call(function, **arguments)
            return
        if self._pieces is None:
            self._pieces = _SPLITTERS[function](self.path, self.rows, **arguments)
            self._ahead = next(self._pieces)
        table, done = self._ahead
        ahead = next(self._pieces, None)
        # A few last rows join those before them: alone, they say too little of their spelling.
        while ahead is not None and len(ahead[0]) < self.rows:
            table, ahead = pd.concat([table, ahead[0]]), next(self._pieces, None)
        self.is_last, self._ahead = ahead is None, ahead or (table, 1.0)
        self.done = 1.0 if self.is_last else min(done, 0.99)  # The parser reads ahead.
        self.scope["table"], self.lines, self.notes = table, ["table = None"], []
        if not any(table.index.names):
            self.scope["table"] = table.reset_index(drop=True)

    def close(self) -> None:
        if self._pieces is not None:
            self._pieces.close()


def _split_csv(path: Path, rows: int, **arguments: Any) -> Pieces:
    compression = infer_compression(path, "infer")
    with (
        path.open("rb") as file,
        pd.read_csv(file, chunksize=rows, compression=compression, **arguments) as pieces,
    ):
        for piece in pieces:
            yield piece, file.tell() / path.stat().st_size


def _split_parquet(path: Path, rows: int) -> Pieces:
    with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
        done, total = 0, file.metadata.num_rows
        if total <= rows:
            yield pd.read_parquet(path), 1.0
            return
        for batch in file.iter_batches(rows):
            piece = _as_frame(batch, done)
            done += len(batch)
            yield piece, done / total


def _as_frame(batch: pa.RecordBatch, start: int) -> pd.DataFrame:
    # Whole numbers must not turn into floats in just the chunks that have a gap.
    piece = batch.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    for index in (batch.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"]:  # A range is stored as its bounds alone.
            whole = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
            piece.index = whole[start : start + len(piece)]
    return piece


_SPLITTERS: dict[str, Any] = {"read_csv": _split_csv, "read_parquet": _split_parquet}
