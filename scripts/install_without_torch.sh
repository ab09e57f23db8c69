#!/usr/bin/env bash
# Makes a new environment with svmem's wheel and today's releases of all that its tests need, but PyTorch.
set -euo pipefail
version=$1 environment=$2

python=""
for candidate in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
  "$candidate" -c "" 2>/dev/null && python=$candidate
done
[ -n "$python" ] || { echo "Install Python $version, or name another as in NEWEST=3.12." >&2; exit 1; }

"$python" -m venv --clear "$environment"
"$environment/bin/python" - >"$environment/requirements.txt" <<'PYTHON'
import re, tomllib

project = tomllib.load(open("pyproject.toml", "rb"))["project"]
wanted = list(project["dependencies"])
for requirement in (extras := ["svmem[test]"]):
    if inner := re.fullmatch(r"svmem\[(.*)\]", requirement):
        extras += [one for extra in inner[1].split(",") for one in project["optional-dependencies"][extra]]
print(*(one for one in wanted + extras if not one.startswith(("svmem", "torch", "transformers"))), sep="\n")
PYTHON
"$environment/bin/pip" install --quiet --requirement "$environment/requirements.txt"
"$environment/bin/pip" install --quiet --no-deps .
