"""Pickles whose arrays are mapped from the file, so that all processes share one copy of them."""

import mmap
import os
import pickle
from pathlib import Path
from typing import Any

import cloudpickle

ALIGNMENT = 64
SMALL = 2**20
"""The bytes under which a file is read, since each mapping keeps a file open."""


def store(value: Any, path: Path) -> None:
    """The file appears whole or not at all."""
    buffers: list[pickle.PickleBuffer] = []
    skeleton = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    partial = path.with_suffix(f".{os.getpid()}")
    try:
        with partial.open("wb") as file:
            pickle.dump((skeleton, [buffer.raw().nbytes for buffer in buffers]), file)
            for buffer in buffers:
                file.write(bytes(-file.tell() % ALIGNMENT))
                file.write(buffer.raw())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: Path) -> Any:
    """A process that writes to an array gets its own copy of just the pages that it changes."""
    with path.open("rb") as file:
        skeleton, sizes = pickle.load(file)
        end, buffers = file.tell(), []
        if sum(sizes) < SMALL:
            content = memoryview(bytearray(path.read_bytes()))
        else:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    for size in sizes:
        start = end + -end % ALIGNMENT
        buffers.append(content[start : (end := start + size)])
    return pickle.loads(skeleton, buffers=buffers)
