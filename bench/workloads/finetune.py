"""A fine-tuning loop as people write it, with no annotations: `python3 finetune.py [FLAGS]`.

It prints the median step. Each flag plants one change whose effect a profile should explain.
The model has random weights, so nothing is downloaded.
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

Step = Callable[[], float]


def batches(load_s: float, pageable: bool) -> Iterator[tuple[Any, Any]]:
    import torch

    tokens, images = torch.randint(0, 32000, (4, 1024)), torch.zeros(64 << 20, dtype=torch.uint8)
    if not pageable:
        tokens, images = tokens.pin_memory(), images.pin_memory()
    while True:
        time.sleep(load_s)
        yield tokens, images


def finetune(load_s: float = 0, pageable: bool = False, compile_mode: str | None = None) -> Step:
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    config = LlamaConfig(
        hidden_size=2048, intermediate_size=5632, num_hidden_layers=4, num_attention_heads=32,
        num_key_value_heads=4, vocab_size=32000, use_cache=False,
    )
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).to(torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5)
    if compile_mode:
        model = torch.compile(model, mode=compile_mode)
    loader = batches(load_s, pageable)

    def step() -> float:
        tokens, images = next(loader)
        tokens, images = tokens.cuda(non_blocking=True), images.cuda(non_blocking=True)
        loss = model(input_ids=tokens, labels=tokens).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return float(loss.item())

    return step


APPS = {
    "finetune": finetune,
    "slow-loader": functools.partial(finetune, load_s=0.04),
    "pageable": functools.partial(finetune, pageable=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--steps", type=int, default=100)
    add("--compile", nargs="?", const="default", help="torch.compile, with this mode")
    add("--slow-loader", type=float, default=0, help="seconds that each batch takes to load")
    add("--pageable", action="store_true", help="copy batches from memory that is not pinned")
    arguments = parser.parse_args()
    if arguments.steps < 1 or arguments.slow_loader < 0:
        parser.error("--steps must be at least 1, and --slow-loader at least 0")

    step = finetune(arguments.slow_loader, arguments.pageable, arguments.compile)
    times = []
    for _ in range(arguments.steps):
        start = time.perf_counter()
        check = step()
        times.append(time.perf_counter() - start)
    median_ms = statistics.median(times) * 1e3
    print(f"finetune steps={len(times)} ms_per_step={median_ms:.3f} check={check:.2g}")


if __name__ == "__main__":
    main()
