#!/usr/bin/env bash
# mpv.sh [PREFIX...]: libplacebo plays 10 frames, each with fragment passes and compute passes.
# Prints the last picture's hash. VO=gpu-next picks the other renderer. Needs mpv and vulkan-tools.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/xvfb.sh
source "$here/xvfb.sh"

folder=$(mktemp --directory)
trap 'rm -r "$folder"' EXIT
cat >"$folder/save.lua" <<EOF
mp.add_hook("on_unload", 50, function()
    mp.set_property("deband", "no") -- Its noise depends on how often the window was redrawn.
    mp.commandv("screenshot-to-file", "$folder/last.png", "window")
end)
EOF

# mpv takes a driver on the CPU only by name.
device=$(env -u DISPLAY vulkaninfo --summary 2>/dev/null | sed -n 's/.*deviceName *= //p' | sed -n 1p)
"$@" mpv --no-config --quiet --no-audio --untimed --framedrop=no --frames=10 --vo="${VO:-gpu}" \
    --gpu-api=vulkan --gpu-context=x11vk --gpu-sw=yes --vulkan-device="$device" --geometry=320x240 \
    --scale=ewa_lanczos --cscale=ewa_lanczos --deband=yes --script="$folder/save.lua" \
    av://lavfi:testsrc2=size=160x120:rate=10 >&2
sha256sum <"$folder/last.png"
