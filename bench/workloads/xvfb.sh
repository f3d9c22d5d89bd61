# shellcheck shell=bash
# Sourced by the workloads that open a window: runs the script again under Xvfb, unless there is a
# display. Needs the packages xvfb and xauth.
[[ ${DISPLAY:-} ]] || exec xvfb-run -a -s '-screen 0 640x480x24 -nolisten tcp -noreset' "$0" "$@"
