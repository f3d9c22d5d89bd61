"""Browsers are costly, so a sanitized or coverage build runs only the tests that reach more C."""

import json

import pytest

import harness

OPTIONS = json.loads((harness.BUILD / "meson-info/intro-buildoptions.json").read_text())
HAS_COVERAGE = {option["name"]: option["value"] for option in OPTIONS}["b_coverage"]
IS_INSTRUMENTED = bool(harness.RUNTIME) or HAS_COVERAGE
PLAIN_ONLY = "it runs no more of ktrace's C than the page's other tests, and the plain build has it"

plain_only = pytest.mark.skipif(IS_INSTRUMENTED, reason=PLAIN_ONLY)
