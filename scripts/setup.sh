#!/usr/bin/env bash
# Makes .venv with the tested versions, unless it is up to date. $PYTHON chooses the interpreter.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
if [ "$(cat "$root/.venv/installed" 2>/dev/null)" != "$wanted" ]; then
    echo "Installing into $root/.venv" >&2
    "${PYTHON:-python3}" -m venv "$root/.venv"
    (cd "$root" && .venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[chem,slurm,dev]")
    echo "$wanted" > "$root/.venv/installed"
fi
