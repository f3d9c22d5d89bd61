"""Both ways to install, as docs/install.md gives them, away from the checkout."""

import shlex
import shutil

import harness
import pytest
from cli_samples import COMMANDS, blocks_in, profile

FFMPEG = shlex.split(
    "ffmpeg -nostdin -v error -init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi "
    "-i testsrc2=size=64x64 -frames:v 3 "
    "-vf format=yuv420p,hwupload,hflip_vulkan,hwdownload,format=yuv420p -f null -")

pytestmark = pytest.mark.skipif(
    bool(harness.RUNTIME), reason="these make plain builds of their own, whatever is under test")


def shell(folder, script, **environment):
    """Builds go faster with no optimising."""
    return harness.run(["bash", "-ec", script], folder, profiled=False, timeout=1800,
                       CFLAGS="-O0 -g0", **environment).stdout


def check_tree(prefix, folder):
    run = profile(folder, "--", *FFMPEG, command=prefix / "bin/ktrace")
    assert sum(run.calls.values()) == 3

    names = {path.name.removesuffix(".gz") for path in prefix.rglob("*") if path.is_file()}
    assert names >= {"ktrace.1", *(f"ktrace-{command}.1" for command in COMMANDS), "_ktrace",
                     "ktrace.fish", "report.schema.json"}
    assert (prefix / "share/bash-completion/completions/ktrace").is_file()

    [pc_file] = prefix.rglob("ktrace.pc")
    (folder / "uses.c").write_text("#include <ktrace.h>\nint main(void) { return 0; }\n")
    library = shell(folder, 'eval "gcc uses.c $(pkg-config --cflags --libs ktrace)"\n'
                    "pkg-config --variable=preload ktrace", PKG_CONFIG_PATH=pc_file.parent)
    assert (pc_file.parent.parent / "libktrace.so").samefile(shlex.split(library)[0])


def test_an_install_from_a_clone_profiles_ffmpeg_after_it_is_moved(tmp_path):
    if not (harness.ROOT / ".git").exists():
        pytest.skip("this copy of the sources is not a git repository")
    shell(tmp_path, f"git clone -q {harness.ROOT.as_uri()} clone")
    shell(tmp_path / "clone", blocks_in("install.md")[0], HOME=tmp_path / "home")
    shutil.rmtree(tmp_path / "clone")

    preloading = blocks_in("install.md")[1].replace("./app", shlex.join(FFMPEG))
    alone = harness.run(["bash", "-ec", preloading], tmp_path / "alone", profiled=False,
                        HOME=tmp_path / "home")
    assert sum(alone.calls.values()) == 3

    check_tree((tmp_path / "home/.local").rename(tmp_path / "another prefix"), tmp_path / "work")


def test_the_unpacked_package_profiles_ffmpeg(tmp_path):
    package = shell(tmp_path, f"'{harness.ROOT}/scripts/deb' build-deb").strip()
    assert "libc6 (>=" in shell(tmp_path, f"dpkg-deb --field '{package}' Depends")
    shell(tmp_path, blocks_in("install.md")[-1], HOME=tmp_path)
    check_tree(tmp_path / "ktrace/usr", tmp_path / "work")
