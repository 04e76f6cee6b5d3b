#!/usr/bin/env bash
# The tests, with every dependency at its lower bound, in an environment of their own. Those versions need Python 3.11
# or 3.12: $PYTHON chooses the interpreter, and $LOWEST_VENV the environment's folder. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${LOWEST_VENV:-build/lowest}
"${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --constraint constraints-lowest.txt --editable ".[chem,slurm,dev]"
exec "$venv/bin/python" -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal "$@"
