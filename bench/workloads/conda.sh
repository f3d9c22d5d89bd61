# shellcheck shell=bash
# Sourced by the workloads that come from conda-forge. They are kept in the folder CACHE.
CACHE=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ktrace-bench}
mkdir -p "$CACHE"

# provide PROGRAM PACKAGE...: makes the environment that holds PROGRAM, unless it is there.
provide() {
    [[ -x $1 ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "$1 is missing. Install micromamba to fetch it, or set CACHE to where it is." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "${1%/bin/*}" --channel conda-forge "${@:2}" >&2
}
