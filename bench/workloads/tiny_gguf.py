"""Writes a two-layer llama model with random Q8_0 weights: `python3 tiny_gguf.py OUT.gguf`."""

import random
import struct
import sys
from pathlib import Path

WIDTH, FEED_FORWARD, LAYERS = 256, 768, 2

# GGUF's codes for the types of values, of tensors and of tokens.
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9
F32, Q8_0 = 0, 8
NORMAL, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6

TOKENS = {
    "<unk>": UNKNOWN,
    "<s>": CONTROL,
    "</s>": CONTROL,
    **{f"<0x{i:02X}>": BYTE for i in range(256)},
    **{f"\u2581w{i}": NORMAL for i in range(253)},
}


def text(value: str) -> bytes:
    return struct.pack("<Q", len(value.encode())) + value.encode()


def number(value: int) -> bytes:
    return struct.pack("<II", UINT32, value)


def array(kind: int, items: list[bytes]) -> bytes:
    return struct.pack("<IIQ", ARRAY, kind, len(items)) + b"".join(items)


def aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % 32)


def metadata() -> dict[str, bytes]:
    llama = struct.pack("<I", STRING) + text("llama")
    return {
        "general.architecture": llama,
        "llama.context_length": number(256),
        "llama.embedding_length": number(WIDTH),
        "llama.feed_forward_length": number(FEED_FORWARD),
        "llama.block_count": number(LAYERS),
        "llama.attention.head_count": number(4),
        "llama.attention.layer_norm_rms_epsilon": struct.pack("<If", FLOAT32, 1e-5),
        "tokenizer.ggml.model": llama,
        "tokenizer.ggml.tokens": array(STRING, [text(token) for token in TOKENS]),
        "tokenizer.ggml.scores": array(FLOAT32, [bytes(4)] * len(TOKENS)),
        "tokenizer.ggml.token_type": array(INT32, [struct.pack("<i", t) for t in TOKENS.values()]),
    }


def tensor_shapes() -> dict[str, tuple[int, ...]]:
    layer: dict[str, tuple[int, ...]] = {
        "attn_norm": (WIDTH,),
        "ffn_norm": (WIDTH,),
        "ffn_gate": (WIDTH, FEED_FORWARD),
        "ffn_up": (WIDTH, FEED_FORWARD),
        "ffn_down": (FEED_FORWARD, WIDTH),
        **{f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")},
    }
    return {
        "token_embd": (WIDTH, len(TOKENS)),
        "output_norm": (WIDTH,),
        "output": (WIDTH, len(TOKENS)),
        **{f"blk.{i}.{name}": shape for i in range(LAYERS) for name, shape in layer.items()},
    }


def weights(shape: tuple[int, ...], generator: random.Random) -> tuple[int, bytes]:
    """Ones for a vector. A matrix is blocks of a scale and 32 random bytes."""
    if len(shape) == 1:
        return F32, struct.pack("<f", 1) * shape[0]
    blocks = range(shape[0] * shape[1] // 32)
    return Q8_0, b"".join(struct.pack("<e", 0.001) + generator.randbytes(32) for _ in blocks)


def model() -> bytes:
    generator = random.Random(1)
    shapes, pairs = tensor_shapes(), metadata()
    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(pairs))
    head += b"".join(text(key) + value for key, value in pairs.items())
    body = b""
    for name, shape in shapes.items():
        kind, data = weights(shape, generator)
        head += text(f"{name}.weight")
        head += struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, kind, len(body))
        body += aligned(data)
    return aligned(head) + body


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(model())
