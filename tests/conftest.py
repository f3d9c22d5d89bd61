"""Makes `import harness` work from every folder of tests, with pytest's detailed assertions."""

import pytest

pytest.register_assert_rewrite("harness")
