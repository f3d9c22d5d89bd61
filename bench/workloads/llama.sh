#!/usr/bin/env bash
# llama.sh [PREFIX...]: llama.cpp decodes 16 tokens greedily from a generated two-layer model.
# Prints the output's hash. The prefix goes before the program: llama.sh env LD_PRELOAD=libktrace.so
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/conda.sh
source "$here/conda.sh"

# The "cpu_mkl" build is the one that carries the Vulkan backend.
provide llama/bin/llama-simple 'llama.cpp=9222=cpu_mkl*'
program=$CACHE/llama/bin/llama-simple model=$CACHE/tiny.gguf
{
    flock 9
    [[ -f $model ]] || python3 "$here/tiny_gguf.py" "$model"
} 9<"$CACHE"

export GGML_VK_VISIBLE_DEVICES=${GGML_VK_VISIBLE_DEVICES:-0}
"$@" "$program" -m "$model" -n 16 -ngl 99 "${PROMPT:-hi}" | sha256sum
