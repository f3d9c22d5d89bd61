#!/usr/bin/env bash
# quick3d.sh [PREFIX...]: 12 frames of Qt Quick 3D, with many labelled passes and no dispatch.
# Prints the last picture's hash.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/conda.sh
source "$here/conda.sh"
# shellcheck source=bench/workloads/xvfb.sh
source "$here/xvfb.sh"

provide qt/bin/qml6 qt6-quick3d=6.10.0
picture=$(mktemp --suffix .png)
trap 'rm -f "$picture"' EXIT
# Qt passes its labels to Vulkan only when it profiles.
export QSG_RHI_BACKEND=vulkan QSG_RHI_PROFILE=1 QT_QPA_PLATFORM=xcb QSG_RENDER_LOOP=basic
"$@" "$CACHE/qt/bin/qml6" "$here/quick3d.qml" -- "$picture" >&2
[[ -s $picture ]]
sha256sum <"$picture"
