#!/usr/bin/env bash
# vkcube.sh [PREFIX...]: 30 frames of one draw, from buffers that were recorded once. It has no
# output to compare. Needs the package vulkan-tools.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/xvfb.sh
source "$here/xvfb.sh"

"$@" vkcube --c 30 >&2
