# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts: the packages that each job needs, by their names in Debian and
# Ubuntu, and how to get them.
#
#   source "$(dirname "$0")/packages.sh"
#   install_packages "${BUILD_PACKAGES[@]}" hyperfine
#   build_in "$ROOT/build" -Dtests=true

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

BUILD_PACKAGES=(
    gcc libc6-dev meson ninja-build pkg-config
    libelf-dev libiberty-dev libjs-chart.js libjson-c-dev libvulkan-dev libxxhash-dev spirv-headers
)
# What the Vulkan examples need, to be built and to run with no GPU.
VULKAN_PACKAGES=(glslang-tools libvulkan1 mesa-vulkan-drivers)
BROWSER_PACKAGES=(chromium chromium-driver python3-selenium)
TEST_PACKAGES=(
    "${BUILD_PACKAGES[@]}" "${VULKAN_PACKAGES[@]}"
    binutils check g++ locales python3-jsonschema python3-pytest python3-pytest-xdist
    ffmpeg spirv-tools vulkan-validationlayers
    "${BROWSER_PACKAGES[@]}" firefox-esr
    golang-go nodejs
    jq openmpi-bin prometheus prometheus-node-exporter
    dpkg-dev fish git groff-base tmux zsh
)
LINT_PACKAGES=(clang-format clang-tidy eslint flake8 git mypy shellcheck tidy)
FUZZ_PACKAGES=(clang libclang-rt-dev)

# The first python3 on PATH may be one that does not see the system's packages.
PYTHON=${PYTHON:-/usr/bin/python3}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs those of the packages that are missing. Other systems are told what is needed.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's equivalents of these Debian packages: $*" >&2
        return
    fi

    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    # One unreachable source fails the update, though the others may have every package.
    "${as_root[@]}" apt-get update -qq >&2 || true
    if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq \
        -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}" >&2; then
        echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
    # Installing these starts them. The tests run their own, on loopback.
    for package in "${missing[@]}"; do
        if [[ $package == prometheus* && -d /run/systemd/system ]]; then
            "${as_root[@]}" systemctl disable --now "$package" >&2
        fi
    done
}

# build_in FOLDER [MESON OPTION...]: sets the folder up, or changes its options, and builds.
build_in() {
    local folder=$1
    shift
    if [[ ! -f $folder/build.ninja ]]; then
        meson setup "$folder" "$ROOT" "$@"
    elif (($#)); then
        meson configure "$folder" "$@"
    fi
    ninja -C "$folder"
}
