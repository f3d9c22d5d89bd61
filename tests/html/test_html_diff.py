"""The page of a diff."""

import pytest

from page_samples import kernel, report, shape, steady, training


def show_diff(page, *flags, status=0):
    def run(**times):
        return report(*(kernel(name, shape([ns - 10, ns + 10] * 50)) for name, ns in times.items()))

    before = page.store("a.json", run(gemm=100_000, add=40_000, norm=30_000, old=10_000))
    after = page.store("b.json", run(gemm=150_000, add=20_000, norm=30_000, fused=16_000))
    page.ktrace("diff", before, after, "-o", "page.html", *flags, status=status)
    page.load()


def test_a_diff_shows_each_change_with_its_verdict(page):
    show_diff(page)
    changes = {row["Kernel"]: (row["Verdict"], row["Change"], row["Per run"])
               for row in page.rows("Changes")}
    assert changes == {
        "gemm": ("slower", "+50.0%", "+5.00 ms"),
        "add": ("faster", "−50.0%", "−2.00 ms"),
        "norm": ("same", "0.0%", "0 ns"),
        "fused": ("new", "–", "+1.60 ms"),
        "old": ("vanished", "–", "−1.00 ms"),
    }
    assert page.facts(".cards")["GPU time per run"] == "18.0 ms → 21.6 ms"
    assert page.all(".banner") == []
    page.all("select")[0].send_keys("faster")
    assert page.column("Changes", "Kernel") == ["add"]
    page.click(".opener", "add")
    assert page.texts(".detail section .facts") == [
        "Per call 40.0 µs Calls per run 100 Time per run 4.00 ms",
        "Per call 20.0 µs Calls per run 100 Time per run 2.00 ms"]


def test_a_call_that_took_no_time_before_has_no_percentage(page):
    before, after = (page.store(name, report(kernel("noop", shape([ns] * 100))))
                     for name, ns in (("a.json", 0), ("b.json", 30_000)))
    page.ktrace("diff", before, after, "-o", "page.html")
    page.load()
    [row] = page.rows("Changes")
    assert (row["Verdict"], row["Change"], row["Noise"]) == ("slower", "–", "–")


@pytest.mark.parametrize("flags, status, result, verdict", [
    ("--fail-above 10%", 1, "Failed.", "fails"),
    ("--fail-above 90%", 0, "Passed.", "slower"),
    ("--fail-above 90% --fail-total-above 5%", 1, "Failed.", "slower"),
])
def test_a_diff_shows_the_result_of_its_gates(page, flags, status, result, verdict):
    show_diff(page, *flags.split(), status=status)
    assert page.texts(".banner strong") == [result]
    assert page.column("Changes", "Verdict")[0] == verdict


@pytest.mark.parametrize("gate, after", [
    ("--fail-above", report(steady("other", 1000))),
    ("--fail-above", report()),
    ("--fail-total-above", report(steady("k", 1000, calls=30))),
], ids=["nothing in common", "nothing at all", "a longer run"])
def test_a_gate_that_cannot_decide_does_not_pass(page, gate, after):
    files = page.store("a.json", report(steady("k", 1000))), page.store("b.json", after)
    said = page.ktrace("diff", *files, gate, "10%", "-o", "page.html", status=2).stdout
    page.load()
    lead, reason = page.texts(".banner p")
    assert lead == "No verdict. The command exits with 2."
    assert reason.removeprefix(f"{gate}: ").rstrip(".") in " ".join(said.split())


def test_a_diff_opens_with_the_step_and_accounts_for_its_change(page):
    after = training()
    after["kernels"][2] = steady("fused", 1_200_000)
    after["steps"] |= {"wall_ns": 9e6, "gpu_ns": 6e6}
    after["activity"] |= {"wall_ns": 90e6, "busy_ns": 60e6}
    after["activity"]["idle"][0]["total_ns"] = 20e6
    files = page.store("a.json", training()), page.store("b.json", after)
    page.ktrace("diff", *files, "--group", "category", "-o", "page.html")
    page.load()
    assert page.texts(".cards > div")[0] == "Wall time per step 10.0 ms → 9.00 ms −10.0%"
    assert page.texts(".bars .number") == [
        "+1.20 ms", "−200 µs", "+1.00 ms", "−2.00 ms", "−1.00 ms"]
    first = page.rows("Changes")[0]
    assert (first["Category"], first["Before"], first["After"]) == ("other", "200 µs", "1.20 ms")
    page.follow("fused", "Kernels")
    assert page.texts(".full-name") == ["fused"]
    page.click("[role=tab]", "Operations")
    assert page.column("Changes", "Operation") == ["upload"]
