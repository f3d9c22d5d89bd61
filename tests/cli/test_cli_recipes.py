"""The docs' commands as written, with real launchers and servers on this machine alone."""

import contextlib
import json
import os
import re
import subprocess
import urllib.parse
import urllib.request

import harness
import pytest
from cli_samples import EDGES, EDGES_SHADERS, blocks_in, ktrace, wait_for

LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}

pytestmark = pytest.mark.skipif(
    bool(harness.RUNTIME), reason="as written, the commands do not preload a sanitizer's runtime")


def follow(folder, script, status=0, **environment):
    for name in "app", "app-main":
        (folder / name).symlink_to(EDGES)
    return harness.run(["bash", "-ec", script], folder, profiled=False, status=status, timeout=600,
                       PATH=f"{harness.BUILD}:{os.environ['PATH']}", **environment)


def recipe(word):
    [block] = [block for block in blocks_in("recipes.md") if word in block]
    return block


def test_the_examples_of_the_commands_work(tmp_path):
    # With no terminal, top prints one table, of the report that the first example left.
    run = follow(tmp_path, "".join(blocks_in("commands.md")) + "wait")
    assert "Ready to profile" in run.stdout and "Calls/s" in run.stdout
    rows = harness.load_report(tmp_path / "both.json")["kernels"]
    assert [row["calls"] for row in rows if row["name"] == "blur"] == [80]


def test_the_recipes_for_the_four_questions_work(tmp_path):
    script = "".join(map(recipe, ["--group category", "--group module", "before.json after.json"]))
    run = follow(tmp_path, script.replace("python3 train.py", "./app"))
    assert "GPU time by category" in run.stdout and "blur" in run.stdout
    assert run.stdout.count("Before  before.json") == 2
    assert (tmp_path / "run.html").exists()


def test_the_gate_in_ci_compares_five_runs_a_side(tmp_path):
    run = follow(tmp_path, recipe("--fail-above"), status=None)
    page = (tmp_path / "diff.md").read_text()
    # lavapipe's times depend on the machine's load, so any outcome may be right.
    assert page.startswith("**") and ("**PASS", "**FAIL", "**UNKNOWN")[run.status] in page
    assert page.count(": 5 runs") == 2
    assert all(f"| {name} |" in page for name in EDGES_SHADERS)


def test_four_mpi_ranks_merge_into_one_report(tmp_path):
    run = follow(tmp_path, recipe("mpirun"), **LOCAL_MPI)
    ranks = [harness.load_report(tmp_path / f"ranks/{rank}.json") for rank in range(4)]
    job = harness.load_report(tmp_path / "job.json")

    assert [report["process"]["rank"] for report in ranks] == [0, 1, 2, 3]
    assert {row["name"] for row in job["kernels"]} == EDGES_SHADERS
    for row in job["kernels"]:
        parts = [part for rank in ranks for part in rank["kernels"] if part["name"] == row["name"]]
        assert (len(parts), row["spread"]["ranks"]) == (4, 4)
        assert row["calls"] == sum(part["calls"] for part in parts)
        assert row["total_ns"] == sum(part["total_ns"] for part in parts)
    slowest = max(range(4), key=lambda i: sum(row["total_ns"] for row in ranks[i]["kernels"]))
    assert re.search(rf"the most GPU time first\n.*\nrank {slowest} ", run.stdout)


@contextlib.contextmanager
def server(folder, *command):
    """Yields its address. It picks its own port, since one picked for it may be taken meanwhile."""
    log = folder / f"{command[0]}.log"

    def listening():
        assert process.poll() is None, log.read_text()
        return re.search(r'"Listening on" address=(127\.0\.0\.1:\d+)\s', log.read_text())

    with log.open("w") as errors, subprocess.Popen(
        [*command, "--web.listen-address=127.0.0.1:0"], cwd=folder, stderr=errors
    ) as process:
        try:
            yield wait_for(listening)[1]
        finally:
            process.kill()


def ask(address, query):
    """Values by kernel; none while the server is starting."""
    url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": query})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            rows = json.load(reply)["data"]["result"]
    except urllib.error.HTTPError as error:
        assert error.code == 503, error.read()
        return {}
    return {row["metric"]["kernel"]: float(row["value"][1]) for row in rows}


def test_prometheus_names_the_top_kernels_of_two_processes(tmp_path):
    command = recipe(".prom").replace("/var/lib/prometheus/node-exporter", "metrics")
    follow(tmp_path, 2 * command.replace(" -- ", " -o 'runs/%p.json' -- "))
    both = json.loads(ktrace(tmp_path, "report", "runs", "-f", "json").stdout)
    totals, recent = blocks_in("recipes.md", "promql")

    with server(tmp_path, "prometheus-node-exporter", "--collector.disable-defaults",
                "--collector.textfile", "--collector.textfile.directory=metrics") as exporter:
        job = {"job_name": "node", "scrape_interval": "1s",
               "static_configs": [{"targets": [exporter]}]}
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        with server(tmp_path, "prometheus", "--config.file=prometheus.yml",
                    "--storage.tsdb.path=data") as prometheus:
            seconds = wait_for(lambda: ask(prometheus, totals))
            assert wait_for(lambda: ask(prometheus, recent)) == dict.fromkeys(EDGES_SHADERS, 0)
    expected = {row["name"]: row["total_ns"] / 1e9 for row in both["kernels"]}
    assert seconds == pytest.approx(expected) and list(seconds) == list(expected)
