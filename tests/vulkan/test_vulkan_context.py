"""Names, labels, and the program's own control of the profile."""

import pytest
from vulkan_play import (BUFFERS, FINISH, SETUP, assert_all_timed, calls_by_scope, column, play,
                         scope_paths)

RUN = "begin 0; dispatch 0; barrier; end; submit 0; wait;"


def test_a_pipeline_in_a_reused_handle_has_its_own_name(tmp_path):
    script = "".join(f"pipeline 0 kernel{i}; {RUN} reset 0; destroy 0;" for i in range(4))
    run = play(f"open; {BUFFERS}; {script} {FINISH}", tmp_path, validate=False)
    assert run.calls == {f"kernel{i}": 1 for i in range(4)}


@pytest.mark.parametrize("naming", ["pipeline 0; RUN name 0 late", "pipeline 0 late on_module; RUN",
                                    "pipeline 0 early; RUN name 0 late by_device"])
def test_debug_names_are_seen_whenever_and_however_they_are_set(tmp_path, naming):
    run = play(f"open; {BUFFERS}; {naming.replace('RUN', RUN)}; {RUN} {FINISH}", tmp_path)
    assert run.calls == {"late": 2}


def test_a_null_name_takes_the_name_away(tmp_path):
    run = play(f"open; {BUFFERS}; pipeline 0 gone; name 0; {RUN} {FINISH}", tmp_path,
               PLAYER_EXPECTS_ERRORS=1)  # Mesa 22 takes a null name for a lack of memory.
    [(name, calls)] = run.calls.items()
    assert "gone" not in name and calls == 1


@pytest.mark.parametrize("making", ["pipeline 0 a inline", "shader 0 a",
                                    "pipeline 0; name 0 a marker"])
def test_inline_code_shader_objects_and_debug_markers_give_names(tmp_path, making):
    run = play(f"open; {BUFFERS}; {making}; {RUN} destroy 0 {FINISH}", tmp_path, FAKE_ON=1)
    assert_all_timed(run, {"a": 1})
    assert run.kernels["a"]["shapes"][0]["block"] == [4, 1, 1]


def test_debug_functions_may_be_called_with_the_extension_off(tmp_path):
    script = f"""open no_debug_utils; {BUFFERS}; pipeline 0 a; name 0 a by_device
        begin 0; label x; label y by_device; dispatch 0; end_label by_device; end_label; end
        submit 0 {FINISH}"""
    assert list(play(script, tmp_path, validate=False).calls.values()) == [1]


def entries(run):
    report = run.report
    return dict(zip(scope_paths(report)[1:], (node["entries"] for node in report["scopes"][1:])))


def test_labels_nest_as_they_are_executed(tmp_path):
    script = """allocate 5 0 secondary; begin 5; label inner; dispatch 2; barrier; end_label; end
        begin 1; dispatch 1; barrier; execute 5; end_label; dispatch 1; barrier; end
        begin 0; label outer; dispatch 0; barrier; end
        submit 0; submit 1; wait; queue_label frame; submit 0 1; end_queue_label"""
    run = play(SETUP + script + FINISH, tmp_path)
    inside = {"/outer:a": 1, "/outer:b": 1, "/outer/inner:c": 1, ":b": 1}
    assert calls_by_scope(run) == inside | {f"/frame{key}": 1 for key in inside}
    assert set(entries(run).values()) == {1}


def test_a_label_is_entered_at_each_run(tmp_path):
    script = "begin 0; label x; dispatch 0; barrier; dispatch 1; barrier; end_label; end;"
    run = play(SETUP + script + "submit 0; wait;" * 3 + FINISH, tmp_path)
    assert entries(run) == {"/x": 3}


def test_an_end_closes_a_label_of_its_own_kind_and_one_too_many_does_nothing(tmp_path):
    script = """begin 0; marker x; dispatch 0; end
        begin 1; dispatch 1; end_marker; end_marker; dispatch 2; end
        queue_label q; submit 0; end_queue_label; end_queue_label; submit 1"""
    run = play(SETUP + script + FINISH, tmp_path, FAKE_ON=1)
    assert calls_by_scope(run) == {"/q/x:a": 1, "/x:b": 1, ":c": 1}
    assert "vulkan-unmatched-label" in run.notes


def test_labels_too_deep_or_too_long_are_cut_with_a_note(tmp_path):
    script = f"begin 0; label {'n' * 999};" + "label x;" * 99 + "dispatch 0;" + "end_label;" * 99
    run = play(f"{SETUP} {script} barrier; dispatch 1; end_label; end; submit 0 {FINISH}", tmp_path)
    top = "/" + "n" * 256
    assert calls_by_scope(run) == {f"{top}{'/x' * 63}:a": 1, f"{top}:b": 1}
    assert {"scope-depth-limit", "scope-name-limit"} <= set(run.notes)


def test_labels_nest_under_the_scope_of_the_recording_thread(tmp_path):
    script = """ktrace push step; begin 0; label x; ktrace work; dispatch 0; barrier; ktrace pop
        dispatch 1; barrier; end_label; end; ktrace push other; submit 0; wait; submit 0"""
    run = play(SETUP + script + FINISH, tmp_path)
    assert calls_by_scope(run) == {"/step/x:a": 2, "/x:b": 2}
    assert run.kernels["a"]["sites"][0]["work"]["flops"] == 2000


def test_a_buffer_recorded_during_a_pause_is_timed_after_it(tmp_path):
    script = """begin 0; label x; dispatch 0; barrier; end; begin 1; dispatch 1; end_label; end
        submit 0; wait; ktrace enable; submit 1; wait; ktrace disable; submit 0 1"""
    run = play(SETUP + script + FINISH, tmp_path, KTRACE_ENABLE=0)
    assert calls_by_scope(run) == {"/x:b": 1}
    assert column(run, "timed") == {"b": 1}


def test_work_in_flight_at_a_reset_stays_out_of_the_new_profile(tmp_path):
    script = """begin 0; dispatch 0; barrier; end; begin 1; dispatch 0; barrier; end
        gate; submit 0; ktrace reset; submit 1; open_gate"""
    run = play(SETUP + script + FINISH, tmp_path)
    assert run.calls == column(run, "timed") == {"a": 1}
