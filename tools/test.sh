#!/usr/bin/env bash
# What `./run test` runs. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
ruff check .
ruff format --check .
mypy
lint-imports
exec python -m pytest "$@"
