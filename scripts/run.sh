#!/usr/bin/env bash
# `python -m gnnbench`, in .venv, which is set up first if need be.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
"$scripts/setup.sh"
exec "$scripts/../.venv/bin/python" -m gnnbench "$@"
