#!/usr/bin/env bash
# All that we ask of one GPU, offline and on random models. It takes about ten minutes on an H200.
#
#   benchmarks/gpu.sh [OUTPUT_DIR]
#
# With no GPU it runs on tiny sizes. PYTHON names the interpreter.
set -uo pipefail
cd "$(dirname "$0")/.."
out=${1:-runs/gpu}
mkdir -p "$out"
export HF_HUB_OFFLINE=1 HF_HUB_DISABLE_TELEMETRY=1 PYTHONUNBUFFERED=1

status=0
ACCELERATE_MIXED_PRECISION=bf16 "${PYTHON:-python3}" -m truthful_trl check | tee "$out/check.txt" || status=1
"${PYTHON:-python3}" benchmarks/judged_step.py --output "$out/judged_step.jsonl" || status=1
"${PYTHON:-python3}" benchmarks/recipe_shapes.py --output "$out/recipe_shapes.jsonl" || status=1
exit $status
