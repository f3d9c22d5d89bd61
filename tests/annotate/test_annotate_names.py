"""How Vulkan shaders get their names and their rows."""

import json
import re

import pytest
from playing import library, paths, play, shader, tool

import harness

HASHED = r" #[0-9a-f]{8} "
FIRST = ("module 0 a.spv", "pipeline 0 0 main")
CONSTANTS = """
layout(constant_id = 1) const int SHIFT = 1;
layout(constant_id = 2) const float GAIN = 2.0;
layout(constant_id = 3) const bool FAST = false;
layout(constant_id = 4) const uint SAME = 4;
"""
USE_CONSTANTS = "data[SAME] = FAST ? SHIFT : GAIN;"


@pytest.fixture
def folder(tmp_path):
    shader(tmp_path, "a")
    shader(tmp_path, "b", "data[1] += 2;")
    return tmp_path


def run_each(count, load, *, through=None):
    """Lines that dispatch module N N+1 times."""
    for slot in range(count):
        yield load(slot)
        yield (f"from {through[slot]} " if through else "") + f"pipeline {slot} {slot} main"
        yield from [f"dispatch {slot}"] * (slot + 1)


def files(*names, through=None):
    return run_each(len(names), lambda slot: f"module {slot} {names[slot]}.spv", through=through)


def embedded(count, how=""):
    return run_each(count, lambda slot: f"embedded {slot} {slot} {how}")


def without_hashes(run):
    return sorted(re.sub(HASHED, " # ", name) for name in run.calls)


def test_a_shader_with_no_name_has_its_hash_and_local_size_and_a_note(folder):
    run = play(folder, *files("a", "b"))
    assert without_hashes(run) == ["main # 8x1x1"] * 2
    assert all(f"#{row['id'][:8]} " in name for name, row in run.kernels.items())
    assert "vkSetDebugUtilsObjectNameEXT" in run.notes["unnamed-shaders"]


def test_a_name_given_after_first_use_covers_the_earlier_calls(folder):
    run = play(folder, *FIRST, "dispatch 0", "snapshot 0", "name 0 late", "dispatch 0")
    assert run.calls == {"late": 2}
    assert "unnamed-shaders" not in run.notes


def test_removing_a_pipelines_name_uncovers_its_modules(folder):
    run = play(folder, *FIRST, "name 0 gone", "dispatch 0", "name 0 -", "name-module 0 module",
               "dispatch 0")
    assert run.calls == {"module": 2}


def test_pipelines_of_one_shader_that_are_named_after_use_have_a_row_each(folder):
    run = play(folder, *FIRST, "pipeline 1 0 main", "dispatch 0", "dispatch 1 1", "name 0 left",
               "name 1 right")
    assert run.calls == {"left": 1, "right": 2}


def test_a_pipeline_made_again_and_again_is_one_row_that_adds_up(folder):
    again = ["pipeline 0 0 main", "name 0 same", "tag one", "dispatch 0:1", "tag two",
             "dispatch 0:2"]
    run = play(folder, "module 0 a.spv", *again * 3, KTRACE_TIMELINE=10)
    (row,) = run.report["kernels"]
    assert (row["name"], row["calls"], row["timed"]) == ("same", 6, 6)
    for part in ("shapes", "sites", "tags"):
        assert [each["calls"] for each in row[part]] == [3, 3]
        assert sum(each["total_ns"] for each in row[part]) == row["total_ns"]
    assert [event["kernel"] for event in run.report["timeline"]] == [0] * 6


def test_past_256_repeats_a_late_name_holds_from_then_on(folder):
    repeats = ["pipeline 0 0 main", "record-only 0"] * 258
    run = play(folder, "module 0 a.spv", "name-module 0 early", *repeats, "dispatch 0",
               "name 0 late", "dispatch 0 0")
    assert run.calls == {"early": 1, "late": 2}


def test_a_debug_name_that_two_shaders_share_is_kept_and_qualified(folder):
    opened = library(folder, [("across", "a.spv"), ("down", "b.spv")])
    run = play(folder, opened, *embedded(2), "name 0 blur", "name 1 blur")
    assert run.calls == {"blur (across)": 1, "blur (down)": 2}


def test_entry_points_tell_apart_the_shaders_of_a_named_module(folder):
    shader(folder, "a", flags=["-e", "add", "--source-entrypoint", "main"])
    shader(folder, "b", size="local_size_y = 4", flags=["-e", "mix", "--source-entrypoint", "main"])
    tool(folder, "spirv-link", "a.spv", "b.spv", "-o", "both.spv")
    run = play(folder, "module 0 both.spv", "name-module 0 both", "pipeline 0 0 add",
               "pipeline 1 0 mix", "dispatch 0", "dispatch 1 1")
    assert run.calls == {"add": 1, "mix": 2}


def test_names_that_meet_by_chance_still_differ(folder):
    shader(folder, "b", flags=["-e", "add", "--source-entrypoint", "main"])
    run = play(folder, *FIRST, "name 0 add", "module 1 b.spv", "pipeline 1 1 add", "dispatch 0 1")
    assert [name[:5] for name in run.calls] == ["add #"] * 2


@pytest.mark.parametrize("how", ["", "patched"])
@pytest.mark.parametrize("build", [
    {"flags": ["-s"]}, {"storage": "static"}, {"storage": "static", "language": "c++"},
], ids=["stripped", "static", "c++"])
def test_the_symbol_of_its_array_names_a_shader(folder, build, how):
    opened = library(folder, [("blur_data", "a.spv"), ("sharpen_spv", "b.spv")], **build)
    run = play(folder, opened, *embedded(2, how), "close", "chdir /")
    assert run.calls == {"blur": 1, "sharpen_spv": 2}
    assert "blur_data" in run.kernels["blur"]["symbol"]


def test_patched_shaders_that_differ_only_in_a_constant_find_their_own_arrays(folder):
    arrays = [("two", shader(folder, "a", "data[0] = 2;")),
              ("three", shader(folder, "b", "data[0] = 3;"))]
    shader(folder, "stranger", "data[0] = 4;")
    run = play(folder, library(folder, arrays), *embedded(2, "patched"), "module 2 stranger.spv",
               "pipeline 2 2 main", "dispatch 2 2 2")
    by_calls = {calls: name for name, calls in run.calls.items()}
    assert (by_calls[1], by_calls[2], by_calls[3][:6]) == ("two", "three", "main #")


def test_equal_arrays_are_told_apart_by_the_address_that_the_program_gave(folder):
    opened = library(folder, [("unused", "a.spv"), ("used", "a.spv")])
    run = play(folder, opened, "embedded 0 1", "pipeline 0 0 main", "dispatch 0")
    assert run.calls == {"used": 1}


def test_a_separate_debug_file_is_found_by_build_id(folder):
    opened = library(folder, [("hidden", "a.spv")], storage="static",
                     flags=["-Wl,--build-id=0xabcdef0123456789"])
    cache = folder / "debuginfod_client" / "abcdef0123456789"
    cache.mkdir(parents=True)
    tool(folder, "objcopy", "--only-keep-debug", "libshaders.so", cache / "debuginfo")
    tool(folder, "strip", "libshaders.so")
    assert play(folder, opened, *embedded(1), XDG_CACHE_HOME=folder).calls == {"hidden": 1}


def test_a_library_that_was_replaced_on_disk_gives_no_wrong_name(folder):
    library(folder, [("newer", "a.spv")])
    (folder / "libshaders.so").rename(folder / "newer.so")
    run = play(folder, library(folder, [("older", "a.spv")]), *embedded(1),
               "rename newer.so libshaders.so")
    assert run.calls == {"create_pipeline": 1}


def test_the_largest_function_that_no_other_shader_has_names_a_shader(folder):
    common = "float common_part(float x) { return x * x + x * 3 + x / 7 + sin(x); }"
    small = "float small(float x) { return x; }"
    shader(folder, "a", "data[0] = common_part(blur(small(1)));",
           common + small + "float blur(float x) { return x / 2 + 1; }")
    shader(folder, "b", "data[0] = common_part(1);", common)
    run = play(folder, *files("a", "b"))
    assert without_hashes(run) == ["blur", "common_part # 8x1x1"]


def test_the_source_file_names_a_shader_built_with_debug_information(folder):
    shader(folder, "sobel", flags=["-g"])
    assert play(folder, *files("sobel")).calls == {"sobel.comp": 1}


def test_the_first_creating_function_that_differs_names_a_shader(folder):
    makers = ["make_blur", "make_scaler"]
    run = play(folder, library(folder, functions=makers), *files("a", "b", through=makers), "close")
    assert run.calls == {"make_blur_inner": 1, "make_scaler_inner": 2}


def test_variants_show_only_the_constants_that_differ(folder):
    shader(folder, "a", USE_CONSTANTS, CONSTANTS)
    run = play(folder, *FIRST, "name-module 0 tone",
               "pipeline 1 0 main 1=-3 2=0x3f000000 3=1 4=4", "dispatch 0 1 1")
    assert run.calls == {"tone [SHIFT=1, GAIN=2, FAST=false]": 1,
                         "tone [SHIFT=-3, GAIN=0.5, FAST=true]": 2}


def test_constants_in_another_order_or_at_their_default_make_no_variant(folder):
    shader(folder, "a", USE_CONSTANTS, CONSTANTS)
    run = play(folder, "module 0 a.spv", "name-module 0 tone", "pipeline 0 0 main 1=5 3=1",
               "pipeline 1 0 main 3=1 4=4 99=1 1=5", "dispatch 0 1")
    assert run.calls == {"tone": 2}


def test_the_local_size_follows_its_constant(folder):
    shader(folder, "a", size="local_size_x_id = 0, local_size_y = 2")
    run = play(folder, "module 0 a.spv", "name-module 0 k", "pipeline 0 0 main 0=4",
               "pipeline 1 0 main 0=16", "dispatch 0 1")
    blocks = {name: row["shapes"][0]["block"] for name, row in run.kernels.items()}
    assert blocks == {"k [local_size_x=4]": [4, 2, 1], "k [local_size_x=16]": [16, 2, 1]}


def test_a_constant_that_is_declared_twice_is_shown_once_by_its_name(folder):
    shader(folder, "a", "data[0] = WIDTH + gl_WorkGroupSize.x;",
           "layout(constant_id = 0) const uint WIDTH = 1;", size="local_size_x_id = 0")
    run = play(folder, "module 0 a.spv", "name-module 0 k", "pipeline 0 0 main 0=4",
               "pipeline 1 0 main 0=16", "dispatch 0 1")
    assert set(run.calls) == {"k [WIDTH=4]", "k [WIDTH=16]"}


def test_floats_that_differ_in_their_last_bit_read_differently(folder):
    shader(folder, "a", USE_CONSTANTS, CONSTANTS)
    run = play(folder, "module 0 a.spv", "name-module 0 k", "pipeline 0 0 main 2=0x3f800000",
               "pipeline 1 0 main 2=0x3f800001", "dispatch 0 1")
    assert set(run.calls) == {"k [GAIN=1]", "k [GAIN=1.0000001]"}


@pytest.mark.parametrize("symbol, name", [
    ("_ZN6engine4Blur3new17h4bf836a0b465cc4cE", "engine::Blur::new"),
    ("_ZN43_$LT$engine..Blur$u20$as$u20$core..Make$GT$4make17h4bf836a0b465cc4cE.llvm.12",
     "<engine::Blur as core::Make>::make"),
    ("_RNvNtCs1234_6engine4post5bloom", "engine::post::bloom"),
], ids=["legacy", "trait", "v0"])
def test_a_rust_symbol_is_read_without_its_hash(folder, symbol, name):
    opened = library(folder, [("code_array", "a.spv")])
    tool(folder, "cc", "-c", "-fPIC", "library.c")
    tool(folder, "objcopy", f"--redefine-sym=code_array={symbol}", "library.o")
    tool(folder, "cc", "-shared", "-Wl,--build-id", "library.o", "-o", "libshaders.so")
    assert play(folder, opened, *embedded(1)).calls == {name: 1}


SHADERC = """
#include <stdio.h>
static struct { char code[1 << 16]; size_t bytes; } result;
void *shaderc_compile_into_spv(void *compiler, const char *source) {
    result.bytes = fread(result.code, 1, sizeof result.code, fopen(source, "rb"));
    return &result;
}
const char *shaderc_result_get_bytes(void *of) { return result.code; }
size_t shaderc_result_get_length(void *of) { return result.bytes; }
"""
COMPILES = """
#include <stddef.h>
void *shaderc_compile_into_spv(void *, const char *, size_t, int, const char *, const char *,
                               void *);
const char *shaderc_result_get_bytes(void *);
size_t shaderc_result_get_length(void *);
const void *code(int i, size_t *bytes) {
    void *result = shaderc_compile_into_spv(0, i ? "b.spv" : "a.spv", 5, 2,
                                            i ? "Input.glsl" : "post/blur_hor", "main", 0);
    *bytes = shaderc_result_get_length(result);
    return shaderc_result_get_bytes(result);
}
"""


def test_the_name_that_a_plugin_gave_to_shaderc_names_a_shader_unless_it_says_nothing(folder):
    (folder / "shaderc.c").write_text(SHADERC)
    (folder / "plugin.c").write_text(COMPILES)
    tool(folder, "cc", "-shared", "-fPIC", "shaderc.c", "-o", "libshaderc.so")
    tool(folder, "cc", "-shared", "-fPIC", "plugin.c", folder / "libshaderc.so", "-o", "plugin.so")
    run = play(folder, "open ./plugin.so", *embedded(2))
    assert without_hashes(run) == ["blur_hor", "main # 8x1x1"]


def test_a_program_without_shaderc_does_not_find_ktraces_hook(tmp_path):
    (tmp_path / "probe.c").write_text(
        '#include <dlfcn.h>\nint main(void) { return !!dlsym(0, "shaderc_compile_into_spv"); }')
    tool(tmp_path, "cc", "probe.c", "-ldl", "-o", "probe")
    assert harness.run([tmp_path / "probe"], tmp_path).status == 0


def test_a_first_call_that_compiles_is_shown_apart_and_survives_a_merge(folder):
    shader(folder, "a", "".join(f"data[{i}] = sin(data[{i + 1}]);" for i in range(200)))
    run = play(folder, *FIRST, "name 0 k", *["dispatch 0"] * 200, KTRACE_BUDGET="all",
               MESA_SHADER_CACHE_DISABLE="true")
    if "llvmpipe" not in run.report["devices"][0]["name"]:
        pytest.skip("only a driver on the CPU compiles inside a dispatch")
    row = run.kernels["k"]
    assert row["timed"] == 200 and row["first_ns"] > row["compile_ns"] > 0
    assert row["compile_ns"] == pytest.approx(row["first_ns"] - row["mean_ns"], abs=2)

    path = folder / "first.json"
    path.write_text(json.dumps(run.report))
    assert "\nCompiling " in tool(folder, harness.KTRACE, "report", path)
    tool(folder, harness.KTRACE, "merge", path, "-o", "merged.json")
    merged = harness.load_report(folder / "merged.json")
    assert merged["kernels"][0]["compile_ns"] == row["compile_ns"]


def test_a_group_is_named_after_its_members_in_any_order(folder):
    run = play(folder, *FIRST, "module 1 b.spv", "pipeline 1 1 main", "pipeline 2 1 main",
               "dispatch 0 1 2", "dispatch 1 1 0", "name 0 a", "name-module 1 b",
               KTRACE_VK_OVERLAP="keep")
    assert run.calls == {"a + 2 x b": 2, "a": 2, "b": 4}


def test_an_id_is_the_same_in_every_run_and_an_edit_changes_only_its_first_half(folder):
    def id_of(*lines):
        path = folder / "out.json"
        play(folder, *lines, "name 0 k", "dispatch 0", KTRACE_OUTPUT=path)
        rows = json.loads(path.read_text())["kernels"]
        path.unlink()
        return next(row["id"] for row in rows if row["name"] == "k").split("-")

    before, edited = id_of(*FIRST), id_of("module 0 b.spv", "pipeline 0 0 main")
    assert id_of("module 1 b.spv", "pipeline 1 1 main", "dispatch 1", *FIRST) == before
    assert edited[0] != before[0] and edited[1] == before[1]


def test_saved_modules_are_named_by_their_hash_and_go_to_the_starting_directory(folder):
    run = play(folder, "chdir /", f"module 0 {folder}/a.spv", "pipeline 0 0 main", "dispatch 0",
               KTRACE_SAVE_SHADERS="new/shaders")
    (row,) = run.report["kernels"]
    (saved,) = (folder / "new" / "shaders").iterdir()
    assert saved.name == row["id"][:16] + ".spv"
    assert saved.read_bytes() == (folder / "a.spv").read_bytes()


def test_a_folder_that_cannot_hold_shaders_gets_one_warning(folder):
    run = play(folder, *files("a", "b"), KTRACE_SAVE_SHADERS="a.spv/inside")
    assert run.stderr.count("cannot write in a.spv/inside: Not a directory") == 1
    assert len(run.calls) == 2


def stack_run(folder, depth, **build):
    opened = library(folder, functions=["draw", "think"], **build)
    return play(folder, opened, *FIRST, "name 0 k", "from draw dispatch 0", "snapshot 0",
                "from think dispatch 0 0", "from draw dispatch 0", "close", KTRACE_STACKS=depth)


def test_call_stacks_hold_the_programs_functions_and_none_of_ktraces(folder):
    stacks = paths(stack_run(folder, 64), "stack")["k"]
    assert sorted(stacks.values()) == [2, 2]
    for path, caller in zip(sorted(stacks), ["draw", "think"]):
        assert re.search(f"/main/.*/{caller}/{caller}_inner/dispatch(/gpu_dispatch)?$", path)


def test_a_frame_with_no_symbol_shows_its_library_and_offset(folder):
    stacks = paths(stack_run(folder, 64, flags=["-s"]), "stack")["k"]
    assert re.search(r"/draw/libshaders\.so\+0x[0-9a-f]{3,5}/", min(stacks))


def test_a_huge_symbol_table_names_a_stack_in_little_memory(folder):
    name = "draw_" + "x" * 5000
    opened = library(folder, functions=[name])
    with open(folder / "symbols", "w") as symbols:
        for number in range(5000):
            symbols.write(f"--add-symbol s{number}{'y' * 8000}=0\n")
    tool(folder, "objcopy", "@symbols", "libshaders.so")
    run = play(folder, opened, *FIRST, "name 0 k", "dispatch 0", "write a.json", "status VmHWM",
               f"from {name} dispatch 0", "write b.json", "status VmHWM", KTRACE_STACKS=64)

    assert any(f"/{name}/" in path for path in paths(run, "stack")["k"])
    before_kib, after_kib = map(int, re.findall(r"(\d+) kB", run.stdout))
    assert harness.RUNTIME or after_kib - before_kib < 10 * 1024


def test_a_stack_keeps_its_innermost_frames(folder):
    ((path, calls),) = paths(stack_run(folder, 1), "stack")["k"].items()
    assert (path.removeprefix("gpu_"), calls) == ("dispatch", 4)


def test_ffmpegs_blurs_can_be_told_from_its_scaler(tmp_path):
    tool(tmp_path, "ffmpeg", "-version")
    filters = "hwupload,gblur_vulkan,scale_vulkan=w=16:h=16,hwdownload"
    run = harness.run(
        ["ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "vulkan=vk:0", "-filter_hw_device",
         "vk", "-f", "lavfi", "-i", "testsrc2=size=32x32", "-frames:v", 1, "-vf",
         f"format=yuv420p,{filters},format=yuv420p", "-f", "null", "-"], tmp_path)
    assert sorted(name[:5] for name in run.calls) == ["gblur", "gblur", "scale"]
