"""Help, and the man pages, completions and docs that must agree with it."""

import re
import subprocess

import harness
import pytest
from cli_samples import COMMANDS, Terminal, flags_in_help, ktrace

PACKAGING = harness.BUILD / "packaging"


def test_the_overview_lists_every_command(tmp_path):
    overview = ktrace(tmp_path, "--help").stdout
    assert re.findall(r"^  (\w+)  ", overview, re.MULTILINE) == COMMANDS
    assert ktrace(tmp_path, status=2).stderr == overview


def test_the_version_is_the_projects(tmp_path):
    version = re.search(r" version: '(.*)'", (harness.ROOT / "meson.build").read_text())[1]
    assert ktrace(tmp_path, "--version").stdout == f"ktrace {version}\n"


@pytest.mark.parametrize("words, message", [
    (["./app"], "ktrace run -- ./app"),
    (["--quiet", "run"], "options go after the command"),
    (["report", "--nope"], "unknown option --nope"),
    (["report", "-z"], "unknown option -z"),
    (["report", "a.json", "--top"], "--top needs a value"),
    (["top", "--once=1"], "takes no value"),
    (["report", "\x1bc.json"], "?c.json: No such file"),
])
def test_a_usage_error_exits_2_and_is_named(tmp_path, words, message):
    run = ktrace(tmp_path, *words, status=2)
    assert message in run.stderr and not run.stdout


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([harness.KTRACE, "--help"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"No space left" in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_terminal(tmp_path, command):
    text = ktrace(tmp_path, command, "-h").stdout
    assert text.startswith(f"Usage: ktrace {command} ")
    assert max(map(len, text.splitlines())) <= 80
    assert ktrace(tmp_path, "help", command).stdout == text


@pytest.mark.parametrize("command", [None, *COMMANDS])
def test_a_man_page_is_clean_and_complete(tmp_path, command):
    page = PACKAGING / (f"ktrace-{command}.1" if command else "ktrace.1")
    run = harness.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], tmp_path,
                      profiled=False)
    expected = flags_in_help(tmp_path, command) if command else [f"ktrace-{c}(1)" for c in COMMANDS]
    assert not run.stderr
    assert [word for word in expected if word not in run.stdout] == []


def test_the_docs_have_every_variable_with_its_flag_and_default(tmp_path):
    options = " ".join(ktrace(tmp_path, "run", "--help").stdout.split("Options:")[1].split())
    in_help = re.findall(r"(--[\w-]+)(?:(?! --).)*?(?:\(default (\S+)\) )?\[(KTRACE_\w+)\]",
                         options)
    in_docs = re.findall(r"^\| `(KTRACE_\w+)` \| `(--[\w-]+).*?` \| `?(.*?)`? ?\|",
                         (harness.ROOT / "docs/options.md").read_text(), re.MULTILINE)
    assert len(in_help) >= 5
    assert [(flag, default, variable) for variable, flag, default in in_docs] == in_help


@pytest.mark.parametrize("command", COMMANDS[1:])
def test_the_docs_have_every_flag(tmp_path, command):
    page = (harness.ROOT / "docs/commands.md").read_text()
    section = page.split(f"\n## ktrace {command}\n")[1].split("\n## ")[0]
    assert [flag for flag in flags_in_help(tmp_path, command) if flag not in section] == ["--help"]


SHELLS = {
    "bash": (["bash", "--norc"], f"source '{PACKAGING}/ktrace'"),
    "zsh": (["zsh", "-f"], f"fpath=('{PACKAGING}' $fpath); autoload compinit; compinit -uD"),
}
# What is typed, and the word that Tab makes of its end.
COMPLETIONS = [
    ("do", "doctor"),
    ("diff a.json --fail-a", "--fail-above"),
    ("report --inc", "--include"),
    ("run --fil", "--filter"),
    ("report --group fam", "family"),
    ("report --sort=cal", "--sort=calls"),
    ("report -n 3 prof", "profile.json"),
    ("run --vk-overlap ke", "keep"),
    ("run -q --budget all ffprob", "ffprobe"),
    ("run -- cat prof", "profile.json"),
]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_flags_choices_and_files(tmp_path, shell):
    command, setup = SHELLS[shell]
    (tmp_path / "profile.json").touch()
    with Terminal(command, tmp_path, HOME=tmp_path) as terminal:
        terminal.type(f"{setup}; ktrace() {{ echo \"<${{@: -1}}>\"; }}; ktrace ready\n")
        terminal.expect("<ready>")
        for typed, word in COMPLETIONS:
            terminal.output = ""
            terminal.type(f"ktrace {typed}\t\n")
            assert terminal.expect(r"<(\S+)>")[1].rstrip("=") == word


@pytest.mark.parametrize("typed, word", COMPLETIONS)
def test_fish_completes_the_same(tmp_path, typed, word):
    (tmp_path / "profile.json").touch()
    script = f"source '{PACKAGING}/ktrace.fish'; complete -C 'ktrace {typed}'"
    run = harness.run(["fish", "-c", script], tmp_path, profiled=False, HOME=tmp_path / "home")
    assert run.stdout.split()[0] == word
