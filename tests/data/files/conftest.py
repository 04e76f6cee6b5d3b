import gzip
from pathlib import Path

import pytest

from gnnbench.data.files import PATH_OPTIONS, read_files


@pytest.fixture
def read(tmp_path):
    """`read_files`, taking a file's text in place of its path."""

    def read(**options):
        for key in PATH_OPTIONS:
            if isinstance(text := options.get(key), str):
                options[key] = tmp_path / f"{key}.{'json' if text.startswith('{') else 'csv'}"
                options[key].write_bytes(text.encode())
        return read_files(**options)

    return read


@pytest.fixture
def write(tmp_path):
    def write(name: str, text: str) -> Path:
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return path

    return write
