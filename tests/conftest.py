"""Lets every folder of tests `import harness`, and makes a sanitizer's report fail its test."""

import os
import signal

import pytest

pytest.register_assert_rewrite("harness")

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:handle_segv=0:verify_asan_link_order=0",
    "UBSAN_OPTIONS": "",
    "TSAN_OPTIONS": "handle_segv=0",
}


@pytest.fixture(scope="session", autouse=True)
def default_signals():
    """nohup and background jobs ignore some, which children would inherit."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_logs(tmp_path_factory):
    """Sends reports to files, so that those of a child whose status nobody checks are seen too."""
    folder = tmp_path_factory.mktemp("sanitizer")
    if os.environ.get("TEST_SANITIZER_RUNTIME"):
        folder.chmod(0o777)
        for name, options in SANITIZER_OPTIONS.items():
            os.environ[name] = f"{os.environ.get(name, '')}:{options}:log_path={folder}/log"
    return folder


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_logs):
    yield
    logs = sorted(sanitizer_logs.iterdir())
    text = "".join(log.read_text(errors="replace") for log in logs)
    for log in logs:
        log.unlink()
    if "SUMMARY: " in text or "runtime error: " in text:
        pytest.fail(text[:20000], pytrace=False)
