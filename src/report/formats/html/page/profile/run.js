// How the run went and how it was measured: the host's time, frames, devices and the process.
/* global addUp, count, deviceLabel, duration, el, estimate, facts, figure, histogram, percent */
/* global section, sum */
/* exported runView, submitsSection */
"use strict";

function hostFacts({ host, gpuRows: onGpu, filters }) {
    const kept = filters.length ? ", in the rows kept" : "";
    const { total_ns: totalNs, estimated, calls } = addUp(onGpu);
    return (
        onGpu.length > 0 &&
        facts([
            ["Wall time", duration(host.wall_ns)],
            [`GPU time${kept}`, estimate(totalNs, estimated)],
            [`Calls${kept}`, count(calls)],
            [`Timed${kept}`, count(sum(onGpu, (row) => row.timed + row.grouped))],
            [`In launch calls${kept}`, duration(sum(onGpu, (kernel) => kernel.launch_ns))],
            ["Waiting for the GPU", duration(host.wait_ns)],
            ["Added by ktrace", duration(host.added_ns)],
            ["Bound by launches", host.launch_bound && "yes"],
        ])
    );
}

function processFacts({ process, ranks }) {
    return facts([
        ["Program", process.program],
        ["Host", process.host],
        ["Process", !ranks.length && String(process.pid)],
        ["Rank", process.rank !== null && String(process.rank)],
        ["Elapsed", duration(process.elapsed_ns)],
        ["Budget", process.budget],
        ["Finished", process.finished ? "yes" : "no"],
    ]);
}

function deviceSection(devices, index) {
    const device = devices[index];
    return section(
        deviceLabel(devices, index),
        device.method && el("p.method", null, `Method: ${device.method}`),
        facts([
            ["Driver", device.driver],
            ["Timer cost, subtracted", device.api !== "cpu" && duration(device.offset_ns)],
            ["Multiprocessors", device.multiprocessors && count(device.multiprocessors)],
            ["Peak GFLOP/s", device.peak_gflops && figure(device.peak_gflops)],
            ["Peak GB/s", device.peak_gbps && figure(device.peak_gbps)],
        ])
    );
}

function framesSection(frames) {
    const times = ["mean", "min", "p50", "p90", "p99", "max"].map((name) => [
        name.replace(/^m/, "M"),
        duration(frames[`${name}_ns`]),
    ]);
    return (
        frames.calls > 0 &&
        section(
            "GPU time per frame",
            facts([["Frames", count(frames.calls)], ...times]),
            histogram([frames.histogram], frames, "frames")
        )
    );
}

// Vulkan times whole submits too, and so knows how much its rows leave out.
function submitsSection({ submits }) {
    if (!submits || !submits.timed) return null;
    const { total_ns: totalNs, unexplained_ns: restNs } = submits;
    const isEstimated = submits.timed < submits.count;
    return section(
        "Submits",
        facts([
            ["Command buffers", count(submits.count)],
            ["On the GPU", estimate(totalNs, isEstimated)],
            ["In no row", `${estimate(restNs, isEstimated)}, ${percent(restNs / totalNs)}`],
        ]),
        el("p.hint", null, "Time in no row is what lies between commands, such as barriers.")
    );
}

function runView(profile) {
    const { devices, frames } = profile;
    const { command } = profile.process;
    const build = () =>
        el(
            "div.stack",
            null,
            el(
                "div.columns",
                null,
                section("Host and GPU", hostFacts(profile)),
                section(
                    "Process",
                    command && el("p.command.mono", null, command),
                    processFacts(profile)
                )
            ),
            submitsSection(profile),
            framesSection(frames),
            el(
                "div.columns",
                null,
                devices.map((_, index) => deviceSection(devices, index))
            )
        );
    return { id: "run", title: "Run", build };
}
