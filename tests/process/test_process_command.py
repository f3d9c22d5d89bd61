"""The title of a report is the program with its arguments, and holds no secret."""

import json

import harness
import pytest
from subject import PRELOAD, SUBJECT

STEPS = ["launch:a:1", "exit:0"]
FORMATS = ["json", "txt", "md", "csv", "html", "prom", "folded", "trace.json"]


def run(folder, arguments, name="r"):
    return harness.run([SUBJECT, *STEPS, *arguments], folder, LD_PRELOAD=PRELOAD,
                       KTRACE_OUTPUT=",".join(f"{name}.{extension}" for extension in FORMATS))


def arguments_in(path):
    command = json.loads(path.read_text(encoding="utf-8"))["process"]["command"]
    return command.removeprefix(" ".join(["subject", *STEPS, ""]))


@pytest.mark.parametrize("arguments, shown", [
    ("--api-key|hunter2|--batch|8", "--api-key *** --batch 8"),
    ("--hf_token=hunter2|WANDB_API_KEY=hunter2|db.passWord=hunter2",
     "--hf_token=*** WANDB_API_KEY=*** db.passWord=***"),
    ("-password|-hunter2|--accessKeyId|hunter2|x", "-password *** --accessKeyId *** x"),
    ("--use-auth|--token|hunter2", "--use-auth --token ***"),
    ("postgres://me:hun/ter2@x@db/a|https://hunter2@git/a",
     "postgres://***@db/a https://***@git/a"),
    ("https://store/a?x=1&sig=hunter2", "https://store/a?x=1&sig=***"),
    ('{"api_key": "hunter2"}|Authorization: Bearer hunter2',
     """'{"api_key": "***' 'Authorization: ***'"""),
    ("hf_hunter2abcdefgh|--id=0123456789abcdefhunter2", "*** --id=***"),
    ("/store/0123456789abcdefhunter2/train.py", "/store/***/train.py"),
])
def test_a_secret_is_in_no_format(tmp_path, arguments, shown):
    result = run(tmp_path, arguments.split("|"))
    assert arguments_in(tmp_path / "r.json") == shown
    for text in [result.stderr, *(path.read_text(encoding="utf-8") for path in tmp_path.iterdir())]:
        assert "ter2" not in text


def test_ordinary_arguments_are_the_title(tmp_path):
    arguments = "--max_tokens 9 --tokenizer gpt2 key.py meta-llama/Llama-3.1-8B-Instruct"
    result = run(tmp_path, arguments.split())
    assert arguments_in(tmp_path / "r.json") == arguments
    assert result.stderr.startswith("ktrace: subject launch:a:1 exit:0 --max_tokens 9")


@pytest.mark.parametrize("arguments", [["a-" * 3000], ["a", "b-" * 20000]])
def test_a_long_line_is_cut(tmp_path, arguments):
    run(tmp_path, arguments)
    shown = arguments_in(tmp_path / "r.json")
    assert shown.endswith("...") and len(shown) < 1024


def test_a_merge_keeps_the_arguments_that_its_ranks_share(tmp_path):
    for rank in "012":
        run(tmp_path, ["--batch", "8", f"--rank={rank}"], rank)
    harness.run([harness.KTRACE, "merge", "0.json", "1.json", "2.json", "-o", "job.json"], tmp_path,
                profiled=False)
    assert arguments_in(tmp_path / "job.json") == "--batch 8 ..."
