// A diff's tables: each kernel, operation or group, its change, and whether that exceeds the noise.
/* global DataTable, UNKNOWN, countOf, duration, el, estimate, facts, filterBar, fullName */
/* global largest, meanCount, named, numberColumn, percent, section, signed, sum */
/* exported changesView, groupChangesView */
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

// `amounts` is {calls, total_ns} before and after, in a step or in a run.
function timeChange({ amounts: [before, after] }) {
    return before.total_ns === null || after.total_ns === null
        ? null
        : after.total_ns - before.total_ns;
}

function timeChangeText(row) {
    const isEstimated = [row.before, row.after].some((side) => side && side.estimated);
    return estimate(timeChange(row), isEstimated, (ns) => signed(ns, duration));
}

function callsChange({ amounts }) {
    const [from, to] = amounts.map(({ calls }) => meanCount(calls));
    return from === to ? to : `${from} → ${to}`;
}

// `measure` is {title, of(side)}: the time that Before, After and Change are about.
function diffColumns(rows, { nameTitle, measure, unit }) {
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
    const time = (title, side) => ({
        title,
        needs: "medium",
        value: (row) => row[side] && measure.of(row[side]),
        cell: (row) => (row[side] ? estimate(measure.of(row[side]), row[side].estimated) : UNKNOWN),
    });
    return [
        { title: nameTitle, kind: "name", value: (row) => row.shortName, cell: diffName },
        { title: "Verdict", kind: "text", value: (row) => row.key, cell: verdict },
        {
            title: "Change",
            kind: "bar",
            help: `in ${measure.title}, from Before to After. The grey band is the noise`,
            value: (row) => row.change,
            cell: (row) => changeBar(row, reach),
        },
        numberColumn(
            "Noise",
            (row) => row.noise,
            (noise) => (noise === null ? UNKNOWN : `±${percent(noise)}`),
            { needs: "medium" }
        ),
        time("Before", "before"),
        time("After", "after"),
        {
            title: `Per ${unit}`,
            help: `is the change in its time in a ${unit}`,
            needs: "medium",
            value: timeChange,
            cell: timeChangeText,
        },
        {
            title: `Calls/${unit}`,
            needs: "large",
            value: ({ amounts: [before, after] }) => after.calls || before.calls,
            cell: callsChange,
        },
        numberColumn("Share", (row) => row.share, percent, {
            needs: "large",
            help: "of the time, on the side where it is larger",
        }),
    ];
}

function diffDetail(row, unit) {
    const figures = (cell, amount) =>
        facts([
            ["Per call", "call_ns" in cell && estimate(cell.call_ns, cell.estimated)],
            [`Calls per ${unit}`, meanCount(amount.calls)],
            [`Time per ${unit}`, estimate(amount.total_ns, cell.estimated)],
        ]);
    const side = (title, cell, amount) =>
        section(title, cell && cell.calls ? figures(cell, amount) : "It did not run.");
    return el(
        "div.stack",
        null,
        fullName(row.name, row.former_name && `formerly ${row.former_name}`),
        el(
            "div.columns",
            null,
            side("Before", row.before, row.amounts[0]),
            side("After", row.after, row.amounts[1])
        )
    );
}

function diffPanel(rows, look) {
    const table = new DataTable({
        label: "Changes",
        columns: diffColumns(rows, look),
        sortBy: "Verdict",
        detail: (row) => diffDetail(row, look.unit),
    });
    const options = Object.keys(VERDICT_TONES)
        .filter((verdict) => rows.some((row) => row.verdict === verdict))
        .map((verdict) => [verdict, verdict]);

    function narrow(matches, isChosen) {
        const text = (row) => [row.name, row.shortName, row.former_name].join("\n").toLowerCase();
        const kept = rows.filter((row) => isChosen(row) && (!matches || matches(text(row))));
        const change = signed(
            sum(
                kept.filter(({ api }) => api !== "cpu"),
                timeChange
            ),
            duration
        );
        table.show(kept);
        const all = countOf(kept, rows, look.nameTitle.toLowerCase());
        return `${all}: ${change} of GPU time per ${look.unit}`;
    }

    const menu = { label: "Verdict", all: "All verdicts", field: "verdict", options };
    return el(
        "div.stack",
        null,
        filterBar({ label: "Search names", menu, narrow }).node,
        table.node
    );
}

// Of kernels or of operations, which have their `key` and their `shortName`.
function changesView(nameTitle, stored, unit) {
    const amount = (cell) => (cell ? cell.per_unit : { calls: 0, total_ns: 0 });
    const rows = stored.map((row) => ({
        ...row,
        // A percentage of 0 ns means nothing.
        ...(row.before && row.before.call_ns < 1 && { change: null, noise: null }),
        amounts: [row.before, row.after].map(amount),
    }));
    const measure = { title: "time per call", of: (side) => side.call_ns };
    const build = () => diffPanel(rows, { nameTitle, measure, unit });
    return rows.length && { id: `${nameTitle.toLowerCase()}s`, title: `${nameTitle}s`, build };
}

function groupChangesView({ groups, group_title: nameTitle, unit }) {
    const rows = groups.map((group, key) => ({
        ...group,
        key,
        shortName: group.name,
        amounts: [group.before, group.after],
    }));
    const measure = {
        title: `time per ${unit}`,
        of: (side) => (side.calls ? side.total_ns : null),
    };
    const build = () => diffPanel(rows, { nameTitle, measure, unit });
    return rows.length && { id: "groups", title: `By ${nameTitle.toLowerCase()}`, build };
}
