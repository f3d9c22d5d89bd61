#!/usr/bin/env bash
# wgpu-frame.sh [PREFIX...]: runs wgpu_frame.py, and prints the hash of its picture and its data.
# ROUNDS sets the cost of the draw alone, 50 by default. WGPU_FLAGS=Debug passes the labels on.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/conda.sh
source "$here/conda.sh"

provide wgpu/bin/python wgpu-py=0.31.0 python=3.12
export CONDA_PREFIX=$CACHE/wgpu
"$@" "$CONDA_PREFIX/bin/python" "$here/wgpu_frame.py" "${ROUNDS:-50}" | sha256sum
