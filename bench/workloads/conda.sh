# shellcheck shell=bash
# Sourced by the workloads that come from conda-forge. They are kept in the folder CACHE.
CACHE=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ktrace-bench}
mkdir -p "$CACHE"

# provide NAME/FILE PACKAGE...: makes the environment $CACHE/NAME, unless that file is in it.
provide() {
    flock 9
    [[ -e $CACHE/$1 ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "$CACHE/$1 is missing. Install micromamba to fetch it, or set CACHE to where it is." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$CACHE/${1%%/*}" --channel conda-forge "${@:2}" >&2
} 9<"$CACHE"
