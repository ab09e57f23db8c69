#!/usr/bin/env bash
# Makes a new environment with svmem's wheel and today's releases of all that it needs, and of any extras.
set -euo pipefail
version=$1 environment=$2 extras=${3:-}

python=""
for candidate in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
  "$candidate" -c "" 2>/dev/null && python=$candidate
done
[ -n "$python" ] || { echo "Install Python $version, or name another as in NEWEST=3.14." >&2; exit 1; }

"$python" -m venv --clear "$environment"
"$environment/bin/pip" install --quiet ".${extras:+[$extras]}"
