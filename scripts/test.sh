#!/usr/bin/env bash
# The tests, in .venv, which is set up first if need be. Those on real data need $GNNBENCH_DATA.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
exec .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal "$@"
