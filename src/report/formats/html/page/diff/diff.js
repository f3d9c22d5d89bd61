// The page of a diff: the command's verdict, the change in a step, and what accounts for it.
/* global banner, barList, cards, changesView, count, duration, el, groupChangesView, link */
/* global meanCount, notesView, percent, section, signed, sum */
/* exported diffPage */
"use strict";

const OUTCOMES = {
    pass: ["good", "Passed."],
    fail: ["bad", "Failed."],
    unknown: ["warn", "No verdict."],
};
const DIFF_MARKS =
    "± is the noise: a change within it may be chance. ≈ is estimated from a sample of the calls.";

function sentence(text) {
    return `${text.replace(/^./, (first) => first.toUpperCase())}.`.replace(/\.\.$/, ".");
}

// In the colour of the command's exit status, with what each gate says.
function verdictBanner({ verdict, exit_status: status, gates }) {
    if (!verdict) return null;
    const reason = (gate) =>
        el(
            "p",
            null,
            el("code", null, `--${gate.gate.replace(/_/g, "-")}`),
            `${gates.length > 1 ? ` (${gate.verdict})` : ""}: ${gate.reason}.`
        );
    return banner(...OUTCOMES[verdict], `The command exits with ${status}.`, gates.map(reason));
}

function diffFigures({ before, after, total, unit }) {
    const card = (label, field, format) => {
        const [from, to] = [before, after].map((side) => side.per_unit[field]);
        const compares = !total.obstacle && from > 0 && to !== null;
        const noise = field === "gpu_ns" && total.noise ? `, noise ±${percent(total.noise)}` : "";
        return (
            (from !== null || to !== null) && [
                `${label} per ${unit}`,
                `${format(from)} → ${format(to)}`,
                compares && signed(to / from - 1, percent) + noise,
            ]
        );
    };
    const runs = `${count(before.runs)} → ${count(after.runs)}`;
    const hasRepeats = before.runs > 1 || after.runs > 1;
    return cards([
        card("Wall time", "wall_ns", duration),
        card("GPU time", "gpu_ns", duration),
        card("Launches", "launches", meanCount),
        unit === "step" && ["Steps", `${meanCount(before.steps)} → ${meanCount(after.steps)}`],
        hasRepeats && ["Runs", runs, "figures are their means"],
    ]);
}

function accountSection({ total, unit }, kernels, operations) {
    const largestOf = ({ largest: name, largest_ns: ns, rows }) => {
        const row = [...kernels, ...operations].find((candidate) => candidate.name === name);
        const view = kernels.includes(row) ? "kernels" : "operations";
        const label = el("span.mono", null, row ? row.shortName : name);
        return el(
            "span.hint.largest",
            null,
            rows !== 1 && "most: ",
            link(row && [view, { open: row.key }], label),
            rows !== 1 && `, ${signed(ns, duration)}`
        );
    };
    const entry = (part) => ({
        label: [
            part.title,
            part.rows > 0 && el("span.badge", null, count(part.rows)),
            part.largest && largestOf(part),
        ],
        size: Math.abs(part.change_ns),
        figures: [signed(part.change_ns, duration)],
        tone: part.change_ns > 0 ? "grew" : "shrank",
    });
    const subtotal = (label, parts) => ({
        label,
        size: 0,
        figures: [
            signed(
                sum(parts, (part) => part.change_ns),
                duration
            ),
        ],
        tone: "subtotal",
    });
    const onGpu = total.parts.filter((part) => part.in_gpu_time);
    const idle = total.parts.filter((part) => !part.in_gpu_time);
    const entries = [
        ...onGpu.map(entry),
        subtotal("GPU time", onGpu),
        ...idle.map(entry),
        idle.length > 0 && subtotal("Wall time", total.parts),
    ];
    const title = `What accounts for the change, per ${unit}`;
    return total.parts.length > 0 && section(title, barList(entries.filter(Boolean)));
}

function diffPage({ diff, short_names: shortNames }) {
    const rows = [...diff.kernels, ...diff.operations].map((row, key) => ({
        ...row,
        key,
        shortName: shortNames[key],
    }));
    const [kernels, operations] = [
        rows.slice(0, diff.kernels.length),
        rows.slice(diff.kernels.length),
    ];
    const views = [
        groupChangesView(diff),
        changesView("Kernel", kernels, diff.unit),
        changesView("Operation", operations, diff.unit),
        notesView(diff.notes),
    ].filter(Boolean);
    const nothing = () => section("Nothing was recorded", "Neither side has a kernel.");
    const figures = el(
        "div.stack",
        null,
        diff.summary && el("p.summary", null, sentence(diff.summary)),
        diffFigures(diff),
        accountSection(diff, kernels, operations)
    );
    return {
        title: "diff",
        subtitle: `${diff.before.label} → ${diff.after.label}`,
        saved: { label: "Save diff as JSON", extension: ".diff.json", read: () => diff },
        summary: [verdictBanner(diff), figures],
        legend: DIFF_MARKS,
        views: rows.length
            ? views
            : [{ id: "kernels", title: "Kernels", build: nothing }, ...views],
    };
}
