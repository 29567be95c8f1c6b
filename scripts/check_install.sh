#!/usr/bin/env bash
# Install r2mkl into a new environment as a user would, make that read-only, and run its main jobs
# away from the checkout. Needs uv on the PATH.
#
#   check_install.sh wheel|git highest|lowest-direct PYTHON [PYTEST_ARGUMENT...]
#
# `git` installs the last commit. With pytest arguments, those tests then run on the same versions.
set -euo pipefail
origin=$1 resolution=$2 python=$3
shift 3
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work" && rm -rf "$work"' EXIT

uv venv --quiet --no-project --python "$python" "$work/env"
export VIRTUAL_ENV=$work/env PATH=$work/env/bin:$PATH
unset PYTHONPATH PYTHONDONTWRITEBYTECODE NUMBA_CACHE_DIR
install() { uv pip install --quiet --only-binary :all: "$@"; }

install --resolution "$resolution" --requirements "$checkout/pyproject.toml"
if [[ $origin == wheel ]]; then
    uv build --quiet --out-dir "$work/dist" "$checkout"  # by way of the source distribution
    uv pip install --quiet --no-deps "$work"/dist/*.whl
else
    uv pip install --quiet --no-deps "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
fi
uv pip check --quiet

mkdir "$work/user" && cd "$work/user"
export PYTHONPYCACHEPREFIX=$work/bytecode R2MKL_OFFLINE=1
as_user=(env "HOME=$work/user" "XDG_CACHE_HOME=$work/user/cache" "R2MKL_CACHE=$work/user/tasks")
# Root writes anywhere unless it gives up that capability.
[[ $EUID != 0 ]] || as_user+=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
find "$work/env" -type d -exec chmod a-w {} +
if "${as_user[@]}" mkdir "$work/env/probe" 2>/dev/null; then
    echo "the install folder is still writable" >&2
    exit 1
fi

"${as_user[@]}" bash -euo pipefail <<'JOBS'
python - <<'PYTHON'
from sklearn.datasets import load_wine

wine = load_wine(as_frame=True).frame
wine[::2].to_csv("known.csv", index=False)
wine[1::2].to_csv("new.csv", index=False)
PYTHON
r2mkl run quickstart --set repeats=1 --out digits
r2mkl fit known.csv --label target --classifier r2svm --out wine.model
r2mkl predict wine.model new.csv > predictions.csv
python - <<'PYTHON'
import sys
from pathlib import Path

import pandas as pd

import r2mkl

assert Path(r2mkl.__file__).is_relative_to(sys.prefix), r2mkl.__file__
assert pd.read_csv("digits/results.csv")["accuracy"].min() > 0.9
assert Path("digits/report.html").is_file()
assert (pd.read_csv("predictions.csv")["prediction"] == pd.read_csv("new.csv")["target"]).mean() > 0.9
assert any(Path.home().rglob("*.nbc")), "the compiled loops were not kept in the user's cache"
PYTHON
JOBS

if (($#)); then
    find "$work/env" -type d -exec chmod u+w {} +
    install --resolution "$resolution" --requirements "$checkout/pyproject.toml" --extra cluster
    install pytest
    cd "$checkout"
    NUMBA_CACHE_DIR=$work/compiled pytest --quiet -p no:cacheprovider "$@"
fi
echo "r2mkl works from $origin, with $resolution dependencies, on $(python --version)"
