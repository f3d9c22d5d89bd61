// The page of a diff: what changed, by how much, and whether that is more than the noise.
/* global DataTable, UNKNOWN, banner, cards, count, counted, duration, el, estimate, facts */
/* global filterBar, fullName, largest, named, notesView, numberColumn, percent, section */
/* global signed */
/* exported diffPage */
"use strict";

const VERDICT_TONES = {
    slower: "bad",
    faster: "good",
    same: "quiet",
    new: "warn",
    vanished: "quiet",
    untimed: "quiet",
};

// From the middle of the track, where `reach` is a change that fills one half.
function changeBar(row, reach) {
    if (row.change === null) return UNKNOWN;
    const half = (change) => 50 * Math.min(Math.abs(change) / reach, 1);
    const part = (kind, left, width) =>
        el(`span.${kind}`, { style: { left: `${left}%`, width: `${width}%` } });
    const [noise, change] = [half(row.noise), half(row.change)];
    return el(
        `span.share.${VERDICT_TONES[row.verdict]}`,
        null,
        el(
            "span.track",
            null,
            part("noise", 50 - noise, 2 * noise),
            part("change", row.change < 0 ? 50 - change : 50, change)
        ),
        el("span.label", null, signed(row.change, percent))
    );
}

function diffName(row) {
    return named(
        row.shortName,
        row.name,
        row.api === "cpu" && "cpu",
        row.former_name && "renamed",
        row.shapes_differ && "other shapes",
        [row.before, row.after].some((side) => side && side.includes_waiting) && "includes waiting"
    );
}

// Null when a side ran and has no reading.
function totalChange({ before, after }) {
    const [from, to] = [before, after].map((side) => (side ? side.total_ns : 0));
    return from === null || to === null ? null : to - from;
}

function totalChangeText(row) {
    const isEstimated = [row.before, row.after].some((side) => side && side.estimated);
    return estimate(totalChange(row), isEstimated, (ns) => signed(ns, duration));
}

function callsChange({ before, after }) {
    const [from, to] = [before, after].map((side) => count(side ? side.calls : 0));
    return from === to ? to : `${from} → ${to}`;
}

function diffColumns(rows) {
    const reach = Math.min(
        Math.max(
            largest(rows, (row) => Math.abs(row.change)),
            0.1
        ),
        1
    );
    const verdict = (row) =>
        row.fails
            ? el("strong.bad", null, "fails")
            : el(`span.${VERDICT_TONES[row.verdict]}`, null, row.verdict);
    const perCall = (title, side) => ({
        title,
        help: "Time per call",
        needs: "medium",
        value: (row) => row[side] && row[side].call_ns,
        cell: (row) => (row[side] ? estimate(row[side].call_ns, row[side].estimated) : UNKNOWN),
    });
    return [
        { title: "Kernel", kind: "name", value: (row) => row.shortName, cell: diffName },
        { title: "Verdict", kind: "text", value: (row) => row.place, cell: verdict },
        {
            title: "Change",
            kind: "bar",
            help: "In time per call. The grey band is the noise.",
            value: (row) => row.change,
            cell: (row) => changeBar(row, reach),
        },
        numberColumn(
            "Noise",
            (row) => row.noise,
            (noise) => (noise === null ? UNKNOWN : `±${percent(noise)}`),
            { needs: "medium" }
        ),
        perCall("Before", "before"),
        perCall("After", "after"),
        { title: "Total change", needs: "large", value: totalChange, cell: totalChangeText },
        {
            title: "Calls",
            needs: "large",
            value: (row) => (row.after || row.before).calls,
            cell: callsChange,
        },
        numberColumn("Share", (row) => row.share, percent, {
            needs: "large",
            help: "Of the time, on the side where it is larger",
        }),
    ];
}

function diffDetail(row) {
    const side = (title, cell) =>
        section(
            title,
            cell
                ? facts([
                      ["Per call", estimate(cell.call_ns, cell.estimated)],
                      ["Calls", count(cell.calls)],
                      ["Total", estimate(cell.total_ns, cell.estimated)],
                  ])
                : "It did not run."
        );
    return el(
        "div.stack",
        null,
        fullName(row.name, row.former_name && `formerly ${row.former_name}`),
        el("div.columns", null, side("Before", row.before), side("After", row.after))
    );
}

function diffPanel(rows) {
    const table = new DataTable({
        label: "Changes",
        columns: diffColumns(rows),
        rows,
        sortBy: "Verdict",
        detail: diffDetail,
    });
    const verdicts = Object.keys(VERDICT_TONES).filter((verdict) =>
        rows.some((row) => row.verdict === verdict)
    );
    const toolbar = filterBar(table, {
        label: "Search names",
        text: (row) => [row.name, row.shortName, row.former_name].join("\n").toLowerCase(),
        menu: {
            label: "Verdict",
            all: "All verdicts",
            field: "verdict",
            options: verdicts.map((verdict) => [verdict, verdict]),
        },
        noun: "kernel",
    });
    return el("div.stack", null, toolbar, table.node);
}

function gateBanner({ fail_above: limit, min_share: minShare, failures }) {
    const rule =
        `slowed down by more than ${percent(limit)}, ` +
        `among those with at least ${percent(minShare)} of the time.`;
    if (limit === null) return null;
    return failures
        ? banner("bad", "Failed.", `${counted(failures, "kernel")} ${rule}`)
        : banner("good", "Passed.", `No kernel ${rule}`);
}

function diffFigures({ before, after, kernels }) {
    const having = (verdict) => count(kernels.filter((row) => row.verdict === verdict).length);
    const side = (label, { gpu_ns: ns, runs }) => [
        label,
        duration(ns),
        runs > 1 ? `mean of ${count(runs)} runs` : "1 run",
    ];
    return cards([
        side("GPU time before", before),
        side("GPU time after", after),
        [
            "Change",
            signed(after.gpu_ns / before.gpu_ns - 1, percent),
            signed(after.gpu_ns - before.gpu_ns, duration),
        ],
        ["Slower", having("slower"), "beyond the noise"],
        ["Faster", having("faster"), "beyond the noise"],
        ["New", having("new"), `${having("vanished")} vanished`],
    ]);
}

function diffPage(diff, shortNames) {
    const rows = diff.kernels.map((row, place) => ({
        ...row,
        place,
        shortName: shortNames[place],
    }));
    return {
        title: "diff",
        subtitle: `${diff.before.label} → ${diff.after.label}`,
        summary: [diffFigures(diff), gateBanner(diff)],
        views: [
            { id: "kernels", title: "Kernels", build: () => diffPanel(rows) },
            notesView(diff.notes),
        ],
    };
}
