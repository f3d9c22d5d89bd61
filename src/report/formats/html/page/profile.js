// The page of a profile: its key figures, and which views it has.
/* global banner, cards, count, counted, duration, estimate, kernelsView, notesView, percent */
/* global ranksView, rooflineView, runView, sum, treeView */
/* exported processLabel, profilePage */
"use strict";

function processLabel({ rank, pid }) {
    return rank === null ? `pid ${pid}` : `rank ${rank}`;
}

function profileSubtitle({ process, devices, ranks }) {
    const started = new Date(process.started_unix * 1000);
    const when = { dateStyle: "medium", timeStyle: "short" };
    const parts = [
        ...new Set(devices.filter(({ api }) => api !== "cpu").map(({ name }) => name)),
        ...(ranks.length
            ? [`${counted(ranks.length, "report")} merged`]
            : [process.host, processLabel(process)]),
        process.started_unix && started.toLocaleString(undefined, when),
    ];
    return parts.filter(Boolean).join(" · ");
}

function keyFigures({ host, frames, process, ranks }, kernels) {
    const calls = sum(kernels, (kernel) => kernel.calls);
    const timed = sum(kernels, (kernel) => kernel.timed + kernel.grouped);
    const margin = Math.sqrt(sum(kernels, (kernel) => kernel.margin_ns ** 2));
    const estimated = kernels.some((kernel) => kernel.estimated);
    const ofWall = (ns) => host.wall_ns > 0 && `${percent(ns / host.wall_ns)} of wall time`;
    const launching = sum(kernels, (kernel) => kernel.launch_ns);
    const gpu = estimate(timed ? host.gpu_ns : null, estimated);
    const busy =
        timed > 0 && host.wall_ns > 0 && `GPU time is ${percent(host.gpu_ns / host.wall_ns)}`;
    return cards([
        [
            "GPU time",
            gpu,
            estimated ? `± ${duration(margin)} at 95%` : counted(kernels.length, "kernel"),
        ],
        [ranks.length ? "Wall time, added up" : "Wall time", duration(host.wall_ns), busy],
        ["Calls", count(calls), timed === calls ? "all timed" : `${percent(timed / calls)} timed`],
        launching > 0 && ["In launch calls", duration(launching), ofWall(launching)],
        frames.calls > 0 && [
            "GPU time per frame",
            duration(frames.mean_ns),
            counted(frames.calls, "frame"),
        ],
        ["Added by ktrace", duration(host.added_ns), process.budget && `budget ${process.budget}`],
    ]);
}

function warnings({ host, process }) {
    const busy = percent(host.launching_gpu_ns / host.launching_wall_ns);
    return [
        !process.finished &&
            banner(
                "warn",
                "Unfinished.",
                "This was written while the program ran, so later work is missing."
            ),
        host.launch_bound &&
            banner(
                "warn",
                "Bound by launches.",
                `The GPU was busy for ${busy} of the time that the host spent launching. ` +
                    "Fewer, larger launches will help more than faster kernels."
            ),
    ];
}

function profilePage(profile, shortNames) {
    profile.kernels.forEach((kernel, index) => (kernel.shortName = shortNames[index]));
    const onGpu = profile.kernels.filter(({ api }) => api !== "cpu");
    const onCpu = profile.kernels.filter(({ api }) => api === "cpu");
    return {
        title: profile.process.program || "",
        subtitle: profileSubtitle(profile),
        summary: [onGpu.length > 0 && keyFigures(profile, onGpu), warnings(profile)],
        views: [
            kernelsView(profile, onGpu, { id: "kernels", title: "Kernels", noun: "kernel" }),
            kernelsView(profile, onCpu, { id: "cpu", title: "CPU tasks", noun: "task" }),
            treeView(profile.scopes, onGpu, { id: "scopes", title: "Scopes", noun: "scope" }),
            treeView(profile.stacks, onGpu, { id: "stacks", title: "Stacks", noun: "stack" }),
            rooflineView(profile),
            ranksView(profile),
            runView(profile),
            notesView(profile.notes),
        ],
    };
}
