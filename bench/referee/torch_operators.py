"""A worker whose one step runs `finetune` under torch.profiler.

It prints each operator's share of the GPU's time, as JSON.
"""

import json
import runpy
from collections.abc import Callable
from pathlib import Path

WARM_UP_STEPS, STEPS = 5, 20


def finetune() -> Callable[[], float]:
    import torch

    workloads = runpy.run_path(str(Path(__file__).parents[1] / "workloads/finetune.py"))
    step = workloads["APPS"]["finetune"]()
    for _ in range(WARM_UP_STEPS):
        step()

    def profile() -> float:
        with torch.profiler.profile() as profiler:
            for _ in range(STEPS):
                step()
        rows = [row for row in profiler.key_averages() if not row.is_user_annotation]
        on_gpu = [row for row in rows if row.device_type == torch.autograd.DeviceType.CUDA]
        whole = sum(row.self_device_time_total for row in on_gpu)
        operators = [row for row in rows if row.key.startswith("aten::")]
        print(json.dumps({row.key: row.self_device_time_total / whole for row in operators}))
        return 0

    return profile


APPS = {"torch-profiler": finetune}
