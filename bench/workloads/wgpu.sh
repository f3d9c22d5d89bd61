#!/usr/bin/env bash
# wgpu.sh [PREFIX...]: runs wgpu_job.py, and prints the hash of its result.
# The prefix goes before the program: wgpu.sh env LD_PRELOAD=libktrace.so
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/conda.sh
source "$here/conda.sh"

provide wgpu/bin/python wgpu-py=0.31.0 python=3.12
export CONDA_PREFIX=$CACHE/wgpu
"$@" "$CONDA_PREFIX/bin/python" "$here/wgpu_job.py" | sha256sum
