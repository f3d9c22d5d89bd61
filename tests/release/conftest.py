import pytest

pytest.register_assert_rewrite("release_record")
