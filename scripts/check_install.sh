#!/usr/bin/env bash
# Install from a built wheel, or from this repository's git URL, into a new environment outside
# the checkout. Then run the demo there, and the tutorial as it is written.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case "${1:-}" in
  wheel)
    python -m build --outdir "$work/dist" "$checkout" >/dev/null
    wheel=$(echo "$work"/dist/*.whl)
    package="multiview-gait[export] @ file://$wheel"
    ;;
  git) package="multiview-gait[export] @ git+file://localhost$checkout" ;;
  *) echo "usage: $0 wheel|git" >&2 && exit 2 ;;
esac

python -m venv "$work/venv"
export PATH="$work/venv/bin:$PATH"
unset PYTHONPATH
pip install --quiet --constraint "$checkout/envs/constraints.txt" "$package"

mkdir "$work/empty"
cd "$work/empty"
awk '/^```sh$/ {inside = 1; next} /^```$/ {inside = 0} inside' "$checkout/docs/tutorial.md" >../tutorial.sh
bash -ex ../tutorial.sh 2>../errors.log | tee ../output.log || { tail -n 40 ../errors.log && exit 1; }

test -s results/demo/report.html
grep -q '^match: walker003' ../output.log
grep -q '^unknown' ../output.log
echo "The demo and the tutorial work from the $1 install."
