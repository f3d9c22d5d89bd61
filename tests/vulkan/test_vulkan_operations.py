"""Passes, copies, fills and rays on the machine's own driver, with validation where installed."""

import re

import pytest
from vulkan_play import FINISH, PAINTERS, canvas, operations, play, scope_paths

DYNAMIC = "64x32 R8G8B8A8_UNORM + D16_UNORM"
CORNER = 8 * 4 * 2 * 4  # Texels in two layers, of four bytes.
TRANSFERS = {
    "upload": ("copy buffer, host-to-device", "host-to-device", 1024),
    "download": ("copy buffer, device-to-host", "device-to-host", 1024),
    "to_image": ("copy buffer to image, host-to-device", "host-to-device", CORNER),
    "from_image": ("copy image to buffer, device-to-host", "device-to-host", CORNER),
    "image": ("copy image, device-to-device", "device-to-device", CORNER),
    "blit": ("blit image", "device-to-device", 4 * CORNER),
    "resolve": ("resolve image", "device-to-device", 4 * CORNER),
    "update": ("update buffer, host-to-device", "host-to-device", 12),
}


def run_once(commands, folder, setup=PAINTERS, options=""):
    script = f"{canvas(options)} {setup}; begin 0; {commands}; end; submit 0 {FINISH}"
    return play(script, folder)


def test_each_copy_has_its_bytes_and_direction_in_both_forms(tmp_path):
    run = run_once("".join(f"transfer {what}; fence; transfer {what} two; fence;"
                           for what in TRANSFERS), tmp_path)
    assert operations(run, "kind", "calls", "timed", "direction", "bytes") == {
        name: ("copy", 2, 2, direction, 2 * size) for name, direction, size in TRANSFERS.values()}
    assert run.report["kernels"] == [] and run.report["host"]["gpu_ns"] == 0


def test_a_fill_of_all_that_remains_has_its_true_bytes(tmp_path):
    run = run_once("transfer fill_rest; transfer clear_color; transfer clear_depth", tmp_path)
    assert operations(run, "kind", "calls", "timed", "bytes") == {
        "fill buffer": ("fill", 1, 1, 65000),
        "clear image": ("fill", 2, 2, 2 * (64 * 32 + 32 * 16) * 4 + 2 * 64 * 32 * 2)}


@pytest.mark.parametrize("options, commands, layers", [
    ("", "pass; draw 0 1; draw 0 2; draw 1 indirect; end_pass", 1),
    ("multiview", "pass; draw 0 1; draw 0 1; draw 0 1; end_pass", 2),
    ("subpasses", "pass; draw 0 1; draw 0 1; subpass; draw 1 1; end_pass", 1),
    ("subpasses multiview", "pass two; draw 0 1; draw 0 1; subpass; draw 1 1; end_pass two", 2),
    ("", "pass secondaries; execute 5 6; end_pass", 1),
    ("subpasses", "pass secondaries; execute 5; subpass; draw 1 1; end_pass", 1),
    ("", """pass suspend; draw 0 1; end_pass; pass resume suspend; draw 1 1; end_pass
        pass resume; draw 1 1; end_pass""", 1),
    ("", """pass suspend; draw 0 1; end_pass; end
        begin 1; pass resume suspend; draw 1 1; end_pass; end
        begin 2; pass resume; draw 1 1; end_pass""", 1),
], ids=["dynamic", "multiview", "subpasses", "subpasses-multiview", "secondaries",
        "subpass-of-secondaries", "suspended", "suspended-across-buffers"])
def test_a_pass_is_one_call_and_each_draw_counts_once(tmp_path, options, commands, layers):
    buffers = "0 1 2" if "begin 2" in commands else "0"
    script = f"""{canvas(options)} {PAINTERS}; allocate 5 0 secondary; allocate 6 0 secondary
        begin_inside 5; draw 0 1; draw 0 1; end; begin_inside 6; draw 2 1; end
        begin 0; {commands}; fence; end; {f'submit {buffers}; wait;' * 3} {FINISH}"""
    run = play(script, tmp_path)
    assert operations(run, "kind", "calls", "timed", "draws") == {"p": ("pass", 3, 3, 9)}
    assert run.report["operations"][0]["shapes"][0]["grid"] == [64, 32, layers]


def passes(*painters):
    return "".join(f"pass; draw {painter} 1; end_pass; fence;" for painter in painters)


SUBPASSES = "pass; draw 0 1; subpass; end_pass"


@pytest.mark.parametrize("options, titles, commands, expected", [
    ("", "title color albedo", f"label x; label sky; {passes(0, 0)} end_label; end_label", "sky"),
    ("", "", "label x; pass; label sky; draw 0 1; end_label; end_pass; end_label", "sky"),
    ("", "", "pass; label part; draw 0 1; end_label; draw 0 1; end_pass", "p"),
    ("", "", f"label frame; {passes(0, 1)} end_label", "frame: p,frame: q"),
    ("", "title color albedo; title depth z", passes(0), "albedo + z"),
    ("", "title color albedo; title view layers", passes(0), "layers"),
    ("subpasses", "title color albedo; title framebuffer gbuffer", SUBPASSES, "gbuffer"),
    ("subpasses", "title render_pass forward", SUBPASSES, "forward"),
    ("", "", "pass; draw 0 1; draw 1 1; draw 1 1; draw 2 1; end_pass", "q"),
    ("", "", "pass; end_pass", DYNAMIC),
], ids=["label", "label-inside", "label-of-a-part", "shared-label", "images", "view",
        "framebuffer", "render-pass", "main-pipeline", "no-draws"])
def test_a_pass_has_the_best_name_that_the_program_offers(tmp_path, options, titles, commands,
                                                          expected):
    run = run_once(commands, tmp_path, f"{PAINTERS}; {titles}", options)
    assert sorted(operations(run)) == expected.split(",")


def test_passes_with_no_names_differ_by_shader_and_are_the_same_in_each_run(tmp_path):
    first = run_once(passes(0, 1, 1), tmp_path / "a", "painter 0; painter 1")
    second = run_once(passes(1, 0, 1), tmp_path / "b", "painter 2; painter 1; painter 0")
    rows = operations(first, "id", "calls")
    assert rows == operations(second, "id", "calls")
    assert {re.sub("#[0-9a-f]{8}", "#", name): calls for name, (_, calls) in rows.items()} == {
        f"{DYNAMIC}, shader # [PAINTER=0] #": 1, f"{DYNAMIC}, shader # [PAINTER=1] #": 2}


def test_the_hash_in_the_name_of_a_pass_finds_its_saved_shader(tmp_path):
    script = f"{canvas()} painter 1; begin 0; {passes(1)} end; submit 0 {FINISH}"
    run = play(script, tmp_path, KTRACE_SAVE_SHADERS=tmp_path / "saved")
    (name,) = operations(run)
    (saved,) = (tmp_path / "saved").glob(f"{name.removeprefix(f'{DYNAMIC}, shader #')}*.spv")
    assert b"PAINTER" in saved.read_bytes() and b"color" in saved.read_bytes()
    assert "unnamed-shaders" in run.notes


def test_labels_that_count_frames_make_one_row(tmp_path):
    run = run_once("".join(f"label frame_{i}; render; end_label;" for i in range(50)), tmp_path)
    assert operations(run, "calls") == {"frame_N": (50,)}


def test_passes_past_the_limit_share_a_row(tmp_path):
    names = ("".join(chr(ord("g") + int(digit)) for digit in str(i)) for i in range(2100))
    script = f"""open; pool 0 0; allocate 0 0; begin 0
        {''.join(f'label {name}; render; end_label;' for name in names)} end; submit 0 {FINISH}"""
    run = play(script, tmp_path, validate=False, KTRACE_BUDGET="1%")
    rows = operations(run, "calls")
    assert rows.pop("<other passes>") == (2100 - 2048,) and len(rows) == 2048
    assert "vulkan-pass-limit" in run.notes


def test_operations_belong_to_their_labels(tmp_path):
    run = run_once(f"label x; fill; label y; {passes(0)} end_label; end_label", tmp_path)
    paths = scope_paths(run.report)
    assert {name: paths[sites[0]["scope"]] for name, (sites,) in operations(run, "sites").items()} \
        == {"fill buffer": "/x", "y": "/x/y"}


def test_rays_have_rows(tmp_path):
    script = f"""open rays; pool 0 0; allocate 0 0; caster shadows
        begin 0; build; fence; build update; fence; trace 16 8; trace 16 8; end;
        submit 0 {FINISH}"""
    run = play(script, tmp_path)
    rows = operations(run, "kind", "calls", "timed", "shapes")
    assert {name: (*row[:3], row[3][0]["grid"]) for name, row in rows.items()} == {
        "build bottom-level acceleration structures": ("rays", 1, 1, [100, 1, 1]),
        "update bottom-level acceleration structures": ("rays", 1, 1, [100, 1, 1]),
        "trace rays, shadows": ("rays", 2, 2, [16, 8, 1])}
