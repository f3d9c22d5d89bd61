// The page of a profile: what stands above every view, and which views it has.
/* global banner, counted, failureBanner, groupsView, idleView, notesView, overviewView */
/* global ranksView, readWholeProfile, rooflineView, rowsViews, runView, treeViews */
/* exported processLabel, profilePage */
"use strict";

const ESTIMATE_MARKS =
    "≈ is estimated from a sample of the calls. ± is half the width of its 95% interval.";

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

function warnings({ filters, process, overview }) {
    const shares = overview.lacks_rows
        ? "Shares are of the rows that the report was stored with."
        : "Shares are of the whole run.";
    return [
        !process.finished &&
            banner(
                "warn",
                "Unfinished.",
                "This was written while the program ran, so later work is missing."
            ),
        filters.length > 0 && banner("warn", "Filtered.", [...filters, shares].join(" ")),
    ];
}

// Kernels and operations as one list. The stored share of a kernel is of the kernels' time alone.
function allRows({ kernels, operations = [], steps }, shortNames, overview) {
    return [...kernels, ...operations].map((row, key) => {
        const hasShare = row.api !== "cpu" && row.share !== null;
        if (hasShare) row.share = row.total_ns / overview.work_ns || 0;
        if (hasShare && steps) row.step_share = row.ns_per_step / overview.split_work_ns || 0;
        row.key = key;
        row.shortName = shortNames[key];
        row.isOperation = key >= kernels.length;
        return row;
    });
}

function profilePage({ profile: stored, overview, short_names: shortNames }) {
    const rows = allRows(stored, shortNames, overview);
    const profile = {
        ...stored,
        overview,
        rows,
        gpuRows: rows.filter(({ api }) => api !== "cpu"),
        filters: stored.notes.filter(({ code }) => code === "filtered").map((note) => note.message),
    };
    const views = [
        ...rowsViews(profile),
        idleView(profile),
        groupsView(profile),
        ...treeViews(profile),
        rooflineView(profile),
        ranksView(profile),
        runView(profile),
        notesView(profile.notes),
    ].filter(Boolean);
    return {
        title: overview.title || "",
        subtitle: profileSubtitle(profile),
        saved: { label: "Save JSON", extension: ".json", read: readWholeProfile },
        summary: [failureBanner(profile), warnings(profile)],
        legend: rows.some((row) => row.estimated) && ESTIMATE_MARKS,
        views: [overviewView(profile, views), ...views],
    };
}
