"""Remembers, between processes, what the matcher said of each answer.

A key is a digest of the answer, the names that it was matched against and the matcher itself, so no
entry can go stale, and the file holds nothing that a participant typed.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.caching import keep_file
from app.results.data.arrow import conform, from_rows
from app.scoring import scorer
from flaplab import answers


def digests(texts: Iterable[str]) -> np.ndarray:
    packed = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(packed, np.uint64)


def digests_of_lists(lists: Iterable[object]) -> np.ndarray:
    """XOR one with an answer's digest to get a key."""
    return digests(f"{_matcher()} {names!r}" for names in lists)


@cache
def _matcher() -> str:
    sources = [Path(scorer.__file__), *sorted(Path(answers.__file__).parent.glob("*.*"))]
    dictionaries = version("pyspellchecker"), version("symspellpy")
    return f"{blake2b(b''.join(map(Path.read_bytes, sources))).hexdigest()} {dictionaries}"


class Memo:
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._path, self._schema = path, schema.insert(0, pa.field("key", pa.uint64()))
        self._rows = self._schema.empty_table()
        with suppress(OSError, pa.ArrowException):
            kept = pa.ipc.open_file(path.read_bytes()).read_all()
            self._rows = pa.concat_tables([self._rows, kept])
        self._used = np.zeros(len(self._rows), bool)
        self._in_file = ~self._used

    def look_up(self, keys: np.ndarray, work_out: Callable[[int], Sequence[Any]]) -> pa.Table:
        """A row for each key. `work_out` is given the place of a key that is not known yet."""
        places = pc.index_in(keys, value_set=self._rows["key"])
        if places.null_count:
            unknown = np.flatnonzero(places.is_null())
            new, first = np.unique(keys[unknown], return_index=True)
            rows = [work_out(place) for place in unknown[first].tolist()]
            found = from_rows(rows, self._schema.names[1:]).append_column("key", pa.array(new))
            self._rows = pa.concat_tables([self._rows, conform(found, self._schema)])
            self._rows = self._rows.combine_chunks()
            self._used = np.append(self._used, np.zeros(len(new), bool))
            places = pc.index_in(keys, value_set=self._rows["key"])
        self._used[places.to_numpy()] = True
        return self._rows.drop_columns("key").take(places)

    def keep(self) -> None:
        """Only what has been looked up, which drops outdated lists and erased answers."""
        if np.array_equal(self._used, self._in_file):
            return
        content = pa.BufferOutputStream()
        with pa.ipc.new_file(content, self._schema) as writer:
            writer.write_table(self._rows.filter(self._used))
        keep_file(self._path, content.getvalue().to_pybytes())
        self._in_file = self._used.copy()
