// A row's calls divide into parts, by their site or by their origin. Whatever a search, a group or
// a scope shows is a sum of parts, so that the same calls have the same time in every view.
/* global count, estimate, largest, meanCount, numberColumn, percent, shareBar */
/* exported addUp, foundTime, gather, originParts, pathTexts, searchText, shareColumn, siteParts */
/* exported timeColumns */
"use strict";

const ADDED_FIELDS = [
    "calls",
    "total_ns",
    "share",
    "step_share",
    "calls_per_step",
    "ns_per_step",
    "ns_per_frame",
];

// A part that does not know its own share of the steps gets that of the whole run.
function partOf(row, place, { calls, total_ns: ns, calls_in_steps, ns_in_steps }) {
    const fraction = ns / row.total_ns || 0;
    const knowsSteps = Number.isFinite(calls_in_steps);
    const stepFraction = knowsSteps ? ns_in_steps / row.in_steps.total_ns || 0 : fraction;
    const stepCalls = knowsSteps ? calls_in_steps / row.in_steps.calls : calls / row.calls;
    const portion = (value, of = fraction) => (Number.isFinite(value) ? value * of : null);
    return {
        row,
        place,
        calls,
        total_ns: row.total_ns === null ? null : ns,
        share: portion(row.share),
        step_share: portion(row.step_share, stepFraction),
        ns_per_step: portion(row.ns_per_step, stepFraction),
        ns_per_frame: portion(row.ns_per_frame),
        calls_per_step: row.calls_per_step * stepCalls,
        estimated: row.estimated,
    };
}

// The place of each part is {scope, stack}.
function siteParts(row) {
    return row.sites.map((site) => partOf(row, site, site));
}

// The place of each part is one of the report's origins, or empty where no owner is known.
function originParts(row, origins) {
    const own = row.origins || [];
    if (!own.length) return [partOf(row, {}, row)];
    return own.map((part) => partOf(row, origins[part.origin] || {}, part));
}

// Of rows, parts or sums. A figure that none of them has is null.
function addUp(parts) {
    const total = { estimated: parts.some((part) => part.estimated) };
    for (const field of ADDED_FIELDS) {
        total[field] = null;
        for (const part of parts) if (Number.isFinite(part[field])) total[field] += part[field];
    }
    return total;
}

// A map from each `keyOf(part)` to its parts.
function gather(parts, keyOf) {
    const gathered = new Map();
    for (const part of parts) {
        const key = keyOf(part);
        if (gathered.has(key)) gathered.get(key).push(part);
        else gathered.set(key, [part]);
    }
    return gathered;
}

function searchText(row) {
    if (!row.searchText) {
        const texts = [row.name, row.shortName, row.symbol, row.direction];
        row.searchText = [...texts, row.pageable && "pageable"].filter(Boolean).join("\n");
        row.searchText = row.searchText.toLowerCase();
    }
    return row.searchText;
}

// For each node of a stored tree, what a search sees of it: its name and those above it.
function pathTexts(tree) {
    const texts = ["<untagged>"];
    for (const { name, parent } of tree.slice(1))
        texts.push(`${parent ? `${texts[parent]}/` : ""}${name.toLowerCase()}`);
    return texts;
}

// "370 ms, 26.2% of all GPU time". With steps the share is of a step, as it is in the tables.
function foundTime(found, whole = "GPU time") {
    if (found.calls && found.total_ns === null) return "not timed";
    const time = (ns) => estimate(ns || 0, found.estimated);
    if (found.step_share === null)
        return `${time(found.total_ns)}, ${percent(found.share || 0)} of all ${whole}`;
    const share = `${percent(found.step_share)} of its ${whole}`;
    return `${time(found.total_ns)} in all; ${time(found.ns_per_step)} per step, ${share}`;
}

// The largest row fills its bar.
function shareColumn(rows, share, more, format = percent) {
    const most = largest(rows, share);
    const cell = (row) => shareBar(share(row) / most, format(share(row)));
    return { title: "Share", kind: "bar", value: share, cell, ...more };
}

// The columns of any sum of parts, and which to sort by. As in the text report, shares and the
// order go by the steps, so that start-up does not lead the table.
function timeColumns(rows, whole = "GPU time") {
    const hasSteps = rows.some((row) => Number.isFinite(row.step_share));
    const time = (title, field, needs) => ({
        title,
        needs,
        value: (row) => row[field],
        cell: (row) => estimate(row[field], row.estimated),
    });
    const margin = (row) => (row.estimated ? row.margin_ns / row.total_ns : null);
    const ifSteps = [
        shareColumn(rows, (row) => row.step_share, { help: `of the ${whole} of a step` }),
        time("Per step", "ns_per_step"),
        numberColumn("Calls/step", (row) => row.calls_per_step, meanCount, { needs: "medium" }),
    ];
    const ifNone = [shareColumn(rows, (row) => row.share, { help: `of all ${whole}` })];
    const columns = [
        ...(hasSteps ? ifSteps : ifNone),
        time("Total", "total_ns", hasSteps && "medium"),
        rows.some(margin) && numberColumn("±", margin, percent, { needs: "medium" }),
        numberColumn("Calls", (row) => row.calls, count, { needs: hasSteps ? "large" : "medium" }),
    ];
    return { columns, sortBy: hasSteps ? "Per step" : "Total" };
}
