"""Gives the shared checks pytest's detailed assertions."""

import pytest

pytest.register_assert_rewrite("cuda_harness")
