import gzip
from pathlib import Path

import pytest

from gnnbench.data.file_settings import FILE_KEYS, FileSettings
from gnnbench.data.files import read_files
from gnnbench.data.settings import Needs

NEEDS = {
    "link": Needs("link", labels_on=None, series=False),
    "edge": Needs("edge", labels_on="edge", series=False),
    "graph": Needs("graph", labels_on="graph", series=False),
}


@pytest.fixture
def read(tmp_path):
    """`read_files`, taking a file's text in place of its path."""

    def read(task=None, encoding=None, **options):
        for key in FILE_KEYS:
            if isinstance(text := options.get(key), str):
                options[key] = tmp_path / f"{key}.{'json' if text.startswith('{') else 'csv'}"
                options[key].write_bytes(text.encode())
        return read_files(FileSettings(**options), needs=NEEDS[task] if task else None, encoding=encoding)

    return read


@pytest.fixture
def write(tmp_path):
    def write(name: str, text: str) -> Path:
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return path

    return write
