#!/usr/bin/env bash
# ffmpeg.sh [PREFIX...]: 20 synthetic frames through four Vulkan filters. Prints the output's hash.
# The prefix goes before the program: ffmpeg.sh env LD_PRELOAD=libktrace.so. FILTERS sets the chain.
# VERSION picks conda-forge's ffmpeg: 8.0.1 has nameless shader objects, and 9.0.2 names its shaders.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/conda.sh
source "$here/conda.sh"

program=ffmpeg
if [[ ${VERSION:-} ]]; then
    provide "ffmpeg-$VERSION/bin/ffmpeg" "ffmpeg=$VERSION"
    program=$CACHE/ffmpeg-$VERSION/bin/ffmpeg
fi
filters=${FILTERS:-gblur_vulkan,avgblur_vulkan,scale_vulkan=w=160:h=120,hflip_vulkan}
"$@" "$program" -nostdin -v error -init_hw_device vulkan=vk:0 -filter_hw_device vk \
    -f lavfi -i testsrc2=size=320x240:rate=10 -frames:v 20 \
    -vf "format=yuv420p,hwupload,$filters,hwdownload,format=yuv420p" -f rawvideo - | sha256sum
