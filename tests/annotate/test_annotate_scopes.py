"""Scopes, tags and NVTX ranges. A recorded CPU task takes its scope as a launch does."""

import functools
import random
from collections import Counter

import pytest
from playing import entries, paths, play, shader, task, where

import harness


@pytest.fixture(params=["play", "play_real_nvtx"])
def nvtx(request, tmp_path):
    return functools.partial(play, tmp_path, program=request.param)


def test_scopes_nest_and_one_pop_too_many_is_harmless(tmp_path):
    run = play(tmp_path, "pop", "push a", task("x"), "push b", task("y"), "pop", "push b", "pop",
               "pop", "pop", task("z"), "push -", task("w"))
    assert where(run) == {"x": "a", "y": "a/b", "z": "", "w": "<unnamed>"}
    assert entries(run.report) == {"a": 1, "a/b": 2, "<unnamed>": 1}


def test_a_tag_stays_innermost_until_it_is_changed(tmp_path):
    run = play(tmp_path, "tag t", task("x"), "push a", task("y"), "tag u", task("z"), "pop",
               "tag -", task("w"), "tag t", "@1 " + task("other"))
    assert where(run) == {"x": "t", "y": "a/t", "z": "a/u", "w": "", "other": ""}


def test_a_scope_that_is_open_when_recording_starts_counts_as_opened_once(tmp_path):
    run = play(tmp_path, "push a", task("x"), "reset", "disable", "push b", "pop", "push b",
               "enable", task("x"), task("x"))
    assert entries(run.report) == {"a": 1, "a/b": 1}


def test_ranges_that_open_and_close_in_a_pause_take_no_room(nvtx):
    def steps(numbers):
        return (line for n in numbers for line in (
            ("nvtx-push", "a", f"step {n}"), "push forward", "tag t", task("x"), "pop", "nvtx-pop",
            f"nvtx-push a {n}", "nvtx-pop"))

    run = nvtx("disable", *steps(range(33000)), "enable", *steps(range(33000, 33100)),
               KTRACE_FOLD_ABOVE=0)
    assert paths(run) == {"x": {f"step {n}/forward/t": 1 for n in range(33000, 33100)}}
    assert list(entries(run.report).values()) == [1] * 400


def test_ranges_before_the_window_take_no_room(tmp_path):
    run = play(tmp_path, "push early", "pop", "push open", task("skipped"), "sleep 20", task("x"),
               KTRACE_SKIP="10ms")
    assert entries(run.report) == {"open": 1}


def test_ranges_opened_in_a_pause_tag_the_launches_after_it(nvtx):
    run = nvtx("disable", "push a", "nvtx-start a gone", "nvtx-start a b", "nvtx-end 0",
               "nvtx-push ex c lib", "enable", task("x"))
    assert where(run) == {"x": "a/b/c"}
    assert entries(run.report) == {"a": 1, "a/b": 1, "a/b/c": 1}


@pytest.mark.parametrize("borrower", [[], ["@1 tag -"], ["@1 nvtx-push ex c lib"]])
@pytest.mark.parametrize("before, after", [("disable", "enable"), ("enable", "reset")])
def test_a_borrower_counts_the_ranges_of_a_waiting_lender(tmp_path, borrower, before, after):
    run = play(tmp_path, before, "push a", "push b", *borrower, after, *["@1 " + task("x")] * 2)
    expected = ["a", "a/b", "a/b/c"][:3 if "lib" in str(borrower) else 2]
    assert where(run) == {"x": expected[-1]}
    assert entries(run.report) == dict.fromkeys(expected, 1)


def test_commands_recorded_in_a_pause_count_no_entries(tmp_path):
    shader(tmp_path, "a")
    step = ["push step", "dispatch 0", "pop"]
    run = play(tmp_path, "module 0 a.spv", "pipeline 0 0 main", "tag t", "disable", *step * 5,
               "enable", *step * 2)
    assert entries(run.report) == {"step": 2, "step/t": 2}


def test_a_pause_of_the_host_does_not_enter_a_tag(tmp_path):
    shader(tmp_path, "a")
    step = ["push step", "dispatch 0", "pop", "sleep 2"]
    run = play(tmp_path, "module 0 a.spv", "pipeline 0 0 main", "tag t", *step * 3)
    assert entries(run.report) == {"step": 3, "step/t": 3}


def test_65535_tags_have_a_row_each(tmp_path):
    run = play(tmp_path, *(line for n in range(65535) for line in (f"tag t{n}", task("x"))),
               KTRACE_OUTPUT="ktrace-1.json", KTRACE_QUIET=1, KTRACE_FOLD_ABOVE=0)
    report = run.report
    tags = {tag["name"]: tag["calls"] for tag in report["kernels"][0]["tags"]}
    assert tags == {f"t{n}": 1 for n in range(65535)}
    assert report["notes"] == []


def test_scopes_past_the_limit_share_one_and_the_total_holds(tmp_path):
    strings = (line for n in range(131072) for line in (f"nvtx-push registered s{n}", "nvtx-pop"))
    run = play(tmp_path, *strings, "nvtx-push registered more", task("x"), "nvtx-pop", "tag extra",
               task("x"), KTRACE_OUTPUT="ktrace-1.json", KTRACE_QUIET=1, KTRACE_FOLD_ABOVE=0)
    assert paths(run) == {"x": {"<other>": 2}}
    assert "scope-limit" in run.notes


def test_scopes_deeper_than_64_count_as_their_parent_and_still_pair_up(tmp_path):
    run = play(tmp_path, *["push s"] * 70, "tag t", task("deep"), "tag -", *["pop"] * 69,
               task("top"))
    assert where(run) == {"deep": "/".join("s" * 64), "top": "s"}
    assert "scope-depth-limit" in run.notes


@pytest.mark.parametrize("command", ["push", "tag", "nvtx-push w", "nvtx-push registered"])
@pytest.mark.parametrize("length", [256, 257, 1000])
def test_a_scope_name_is_cut_at_256_bytes_with_a_note(tmp_path, command, length):
    run = play(tmp_path, f"{command} {'n' * length}", task("x"))
    assert where(run) == {"x": "n" * 256}
    assert ("scope-name-limit" in run.notes) == (length > 256)


def test_shapes_tags_and_scopes_add_up_to_the_kernels_total_when_sampled(tmp_path):
    shader(tmp_path, "a")
    dice = random.Random(1)
    steps = ["push a", "push b", "pop", "pop", "tag t", "tag -", "work 1 2 3 4 1",
             "dispatch 0:1 0:2 0:1", "dispatch 0:3"]
    lines = [dice.choice(steps) for _ in range(400)]
    report = play(tmp_path, "module 0 a.spv", "pipeline 0 0 main", *lines, KTRACE_BUDGET="0%",
                  KTRACE_STACKS=8).report
    (row,) = report["kernels"]
    assert row["timed"] < row["calls"] == sum(line.count(":") for line in lines)
    for parts in (row["shapes"], row["tags"], row["sites"]):
        assert sum(part["calls"] for part in parts) == row["calls"]
        assert sum(part["total_ns"] for part in parts) == row["total_ns"]
    for tree in (report["scopes"], report["stacks"]):
        assert sum(node["self_ns"] for node in tree) == row["total_ns"]


def test_a_thread_with_no_scopes_borrows_the_innermost_of_the_one_that_has_some(tmp_path):
    run = play(tmp_path, "push step", "push backward", "@1 " + task("x"), "pop", "@1 " + task("y"),
               "pop", "@1 " + task("z"))
    assert where(run) == {"x": "step/backward", "y": "step", "z": ""}


def test_nothing_is_borrowed_while_two_threads_have_scopes_open(tmp_path):
    run = play(tmp_path, "push a", "@1 push b", "@2 " + task("x"), "@1", "@2 " + task("y"),
               "@3 tag t", "@3 " + task("z"))
    assert where(run) == {"x": "", "y": "a", "z": "a/t"}


def test_a_thread_that_has_had_scopes_of_its_own_borrows_none(tmp_path):
    run = play(tmp_path, "push a", "@1 push b", "@1 " + task("x"), "@1 pop", "@1 " + task("y"))
    assert where(run) == {"x": "b", "y": ""}


def test_a_thread_that_has_launched_in_a_borrowed_scope_goes_on_borrowing(tmp_path):
    run = play(tmp_path, "push backward", "@1 " + task("x"), "@1 push hook", "@1 " + task("y"),
               "@2 " + task("z"), "@1 pop", "@1 " + task("w"))
    assert where(run) == {"x": "backward", "y": "backward/hook", "z": "backward", "w": "backward"}


def test_cuda_launches_take_their_scope_work_and_stack(nvtx):
    run = nvtx("nvtx-push a forward", "work 0 7 0 0 0", "launch", "nvtx-pop", "launch",
               "nvtx-push a backward", "@1 nvtx-push ex gemm cuBLAS", "@1 launch", "@1 launch",
               LD_LIBRARY_PATH=harness.BUILD / "tests" / "cuda" / "driver", KTRACE_STACKS=1)
    assert paths(run) == {"kernel": {"forward": 1, "": 1, "backward/gemm": 2}}
    assert paths(run, "stack") == {"kernel": {"play_cuda": 4}}
    assert run.kernels["kernel"]["work"]["flops"] == 7


def test_borrowing_can_be_turned_off(tmp_path):
    run = play(tmp_path, "push a", "@1 " + task("x"), KTRACE_INHERIT_SCOPES=0)
    assert where(run) == {"x": ""}


def test_threads_that_run_at_once_keep_their_own_scopes(tmp_path):
    run = play(tmp_path, "push main", "crowd 2000", "crowd 2000", "@1 " + task("after"))
    assert paths(run) == {"task": {"job": 32000}, "after": {"main": 1}}
    assert entries(run.report)["job"] == 32000


@pytest.mark.skipif("tsan" in harness.RUNTIME, reason="TSan cannot start threads after this fork")
def test_a_forked_child_keeps_only_the_scopes_of_the_thread_that_forked(tmp_path):
    run = play(tmp_path, "push mine", "@1 push theirs", "fork", task("x"), "pop", "push again",
               "crowd 1", task("y"))
    assert where(run) == {"x": "mine", "y": "again", "task": "job"}
    assert entries(run.report)["mine"] == 1


def test_ranges_of_libraries_nest_inside_the_borrowed_scope_and_are_not_lent(nvtx):
    run = nvtx("@1 nvtx-push ex worker NCCL", "nvtx-push a backward", "@1 " + task("w"),
               "@1 nvtx-pop NCCL", "@1 nvtx-push ex gemm cuBLAS", "@2 nvtx-push ex conv cuDNN",
               "@1 " + task("x"), "@2 " + task("y"), "@1 nvtx-pop cuBLAS",
               "nvtx-push ex reduce NCCL", "@1 " + task("z"))
    assert where(run) == {"w": "backward/worker", "x": "backward/gemm", "y": "backward/conv",
                          "z": "backward"}


def test_every_form_of_nvtx_range_is_a_scope(nvtx):
    name, lines, expected = "aé€😀", [], {}
    forms = ["a", "w", "ex", "ex-wide", "registered", "registered-wide", "no-message"]
    for at, (form, domain) in enumerate([(f, "") for f in forms] + [(f, "d") for f in forms[2:]]):
        lines += [f"nvtx-push {form} {name} {domain}", task(f"p{at}"), f"nvtx-pop {domain}",
                  f"nvtx-start {form} {name} {domain}", task(f"s{at}"), f"nvtx-end {at} {domain}"]
        expected[f"p{at}"] = expected[f"s{at}"] = "<unnamed>" if form == "no-message" else name
    assert where(nvtx(*lines, task("after"))) == expected | {"after": ""}


def test_a_pop_closes_the_latest_push_in_its_own_domain(nvtx):
    run = nvtx("nvtx-push a a", "nvtx-push ex b lib", "push c", "nvtx-start a d", "nvtx-pop other",
               task("x"), "nvtx-pop", task("y"), "pop", task("z"))
    assert where(run) == {"x": "a/b/c/d", "y": "b/c/d", "z": "b/d"}


def test_a_started_range_may_end_out_of_order_on_another_thread_or_twice(nvtx):
    run = nvtx("nvtx-start a a", "nvtx-start a b", "@1 nvtx-end 0", "@1 " + task("x"), task("y"),
               "nvtx-end 0", "nvtx-end 9", task("z"), "nvtx-end 1", task("w"))
    assert where(run) == {"x": "b", "y": "b", "z": "b", "w": ""}


@pytest.mark.parametrize("fold_above", [0, 64])
def test_started_ranges_are_siblings_and_the_latest_open_one_tags(nvtx, fold_above):
    dice, in_flight, lines, expected = random.Random(2), [], ["push serve"], Counter()
    for request in range(10000):
        lines.append(("nvtx-start", "a", f"request {request}"))
        in_flight.append(request)
        if len(in_flight) > 32:
            lines.append(f"nvtx-end {in_flight.pop(dice.choice([-1, dice.randrange(33)]))}")
        lines.append(task("x"))
        expected[f"serve/request {'N' if fold_above else in_flight[-1]}"] += 1
    run = nvtx(*lines, KTRACE_FOLD_ABOVE=fold_above, KTRACE_OUTPUT="ktrace-1.json")
    assert paths(run) == {"x": expected}
    assert sum(entries(run.report).values()) == 10001


def test_pushed_and_started_ranges_nest_in_each_other(nvtx):
    run = nvtx("nvtx-start a a", "nvtx-start a b", "push p", task("v"), "nvtx-start a c", task("w"),
               "nvtx-end 1", task("x"), "pop", task("y"), "nvtx-end 2", task("z"))
    assert where(run) == {"v": "b/p", "w": "b/p/c", "x": "a/p/c", "y": "c", "z": "a"}


def test_ranges_that_never_end_give_way_to_later_ones(nvtx):
    run = nvtx("push p", *["nvtx-start a old"] * 4096, "nvtx-start a new", task("x"),
               "nvtx-end 0", "nvtx-end 4096", task("y"))
    assert where(run) == {"x": "p/new", "y": "p/old"}
    assert "open-range-limit" in run.notes


@pytest.mark.parametrize("domain", ["", "d"])
def test_payload_forms_open_and_close_ranges_named_by_their_message(nvtx, domain):
    names = {f"payload-{form}": "messages" for form in
             ["pointer", "registered", "in-place", "packed", "offset", "own-id", "string"]}
    names |= {f"payload-{form}": "schema" for form in ["no-message", "unknown-offset", "short"]}
    names |= {"payload-none": "<unnamed>", "ex-payload": "messages", "ex": "messages"}
    lines = [line for at, form in enumerate(names) for line in (
        f"nvtx-push {form} messages {domain}", task(form), f"nvtx-pop-payload {domain}",
        f"nvtx-start {form} messages {domain}", task(form), f"nvtx-end-payload {at} {domain}")]
    run = nvtx(*lines, f"nvtx-push payload-pointer a {domain}", f"nvtx-pop {domain}", task("after"))
    assert where(run) == names | {"after": ""}


def test_push_and_pop_return_what_they_do_with_no_tool(tmp_path):
    lines = ["nvtx-push a a", "nvtx-push ex b d", "nvtx-pop d", "nvtx-pop", "nvtx-pop",
             "nvtx-push payload-pointer c", "nvtx-pop-payload"]
    alone = play(tmp_path, *lines, program="play_real_nvtx", profiled=False)
    assert play(tmp_path, *lines, program="play_real_nvtx").stdout == alone.stdout


def test_ranges_alone_make_no_report(nvtx):
    run = nvtx("nvtx-push a a", "nvtx-pop", "tag t", "frame", "snapshot 1")
    assert (run.reports, run.stderr) == ([], "")


def test_another_tool_keeps_nvtx_and_the_report_says_so(nvtx):
    run = nvtx("nvtx-push a a", task("x"), NVTX_INJECTION64_PATH="/missing/libtool.so")
    assert where(run) == {"x": ""}
    assert "nvtx-taken" in run.notes


@pytest.mark.parametrize("value", ["", "/elsewhere/libktrace.so"])
def test_an_empty_variable_or_another_ktrace_is_no_other_tool(nvtx, value):
    run = nvtx("nvtx-push a a", task("x"), NVTX_INJECTION64_PATH=value)
    assert where(run) == {"x": "a"}


def test_a_program_started_by_a_shell_has_its_ranges(nvtx):
    run = nvtx("nvtx-push a a", task("x"), prefix=["bash", "-c", '"$@"; exit', "bash"])
    assert where(run) == {"x": "a"}
    assert run.notes == {}


def test_a_child_with_the_variable_but_no_preload_stays_passive(nvtx):
    run = nvtx("nvtx-start a a", task("x"), prefix=["env", "LD_PRELOAD=" + harness.preload()])
    assert (run.stdout, run.stderr, run.reports) == ("0\n", "", [])
