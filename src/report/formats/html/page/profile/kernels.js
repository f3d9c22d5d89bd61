// The searchable tables of rows: kernels, copies, passes and CPU tasks.
/* global DataTable, addUp, countOf, duration, el, filterBar, foundTime, kernelDetail, meanCount */
/* global figure, named, numberColumn, pathTexts, searchText, siteParts, size */
/* global submitsSection, timeColumns */
/* exported deviceLabel, nameColumn, rowsViews, rowTarget */
"use strict";

const KIND_BADGES = { graph: "whole graph", group: "group", other: "past the limit" };
const NO_STEP_FIGURES = { step_share: null, ns_per_step: null, calls_per_step: null };

function timeColumn(title, field, needs) {
    return numberColumn(title, (row) => row[field], duration, { needs });
}

function percentileColumns(rows) {
    const hasSteps = rows.some((row) => Number.isFinite(row.step_share));
    const hasFrames = rows.some((row) => row.ns_per_frame);
    return [
        !hasSteps && hasFrames && timeColumn("Per frame", "ns_per_frame", "large"),
        !hasSteps && !hasFrames && timeColumn("Min", "min_ns", "large"),
        timeColumn("p50", "p50_ns", "large"),
        timeColumn("p99", "p99_ns", "large"),
        !hasSteps && timeColumn("Max", "max_ns", "large"),
    ];
}

function copyColumns() {
    return [
        numberColumn("Bytes", (row) => row.bytes, size, { needs: "medium" }),
        numberColumn("GB/s", (row) => row.gbps, figure, { needs: "medium" }),
    ];
}

function passColumns() {
    return [
        numberColumn("Draws/call", (row) => row.draws / row.calls, meanCount, { needs: "medium" }),
        timeColumn("p99", "p99_ns", "large"),
    ];
}

// A row is in the first view that holds it.
const ROW_VIEWS = [
    {
        id: "kernels",
        title: "Kernels",
        noun: "kernel",
        holds: (row) => !row.isOperation && row.api !== "cpu",
        columns: percentileColumns,
    },
    {
        id: "copies",
        title: "Copies",
        noun: "operation",
        holds: (row) => row.kind === "copy" || row.kind === "fill",
        columns: copyColumns,
    },
    {
        id: "passes",
        title: "Passes",
        noun: "operation",
        holds: (row) => row.isOperation,
        columns: passColumns,
    },
    {
        id: "cpu",
        title: "CPU tasks",
        noun: "task",
        whole: "CPU time",
        holds: () => true,
        columns: percentileColumns,
    },
];

function viewOf(row) {
    return ROW_VIEWS.find(({ holds }) => holds(row));
}

// For a link that opens the row.
function rowTarget(row) {
    return [viewOf(row).id, { open: row.key }];
}

function deviceLabel(devices, index) {
    return `${devices[index].api} ${index}: ${devices[index].name}`;
}

// Says which device a row is on where the rows are on several.
function nameColumn(title, rows) {
    const manyDevices = rows.some(({ device }) => device !== rows[0].device);
    const cell = (row) =>
        named(
            row.shortName,
            row.name,
            KIND_BADGES[row.kind],
            row.isOperation && !row.name.includes(row.kind) && row.kind,
            row.direction && !row.name.replace(/ /g, "-").includes(row.direction) && row.direction,
            row.pageable && !row.name.includes("pageable") && "pageable",
            row.grouped && `${row.timed ? "partly " : ""}timed in a group`,
            row.includes_waiting && "includes waiting",
            row.backend,
            manyDevices && `${row.api} ${row.device}`,
            row.whole && "in the scopes found"
        );
    return { title, kind: "name", value: (row) => row.shortName, cell };
}

function rowsTable(profile, rows, { title, noun, whole, columns: ownColumns }) {
    const { columns, sortBy } = timeColumns(rows, whole);
    return new DataTable({
        label: title,
        columns: [
            nameColumn(
                noun.replace(/^./, (first) => first.toUpperCase()),
                rows
            ),
            ...columns,
            timeColumn("Mean", "mean_ns", "medium"),
            ...ownColumns(rows),
            rows.some((row) => row.compile_ns) && {
                ...timeColumn("Compiling", "compile_ns", "medium"),
                help: "inside the first call, and in no other figure",
            },
        ],
        sortBy,
        detail: (row, prefix) => kernelDetail(profile, row.whole || row, prefix),
    });
}

// The report does not say which scopes lie in the steps. So where a row also ran outside them, as
// in a warm-up, its time per step cannot be divided among its scopes.
function runsOutsideSteps({ calls, calls_per_step: perStep }, steps) {
    return perStep > 0 && calls > 1.1 * perStep * (steps.count + 1);
}

// The row, or the part of it in the scopes that match, or null. Readings, bytes and draws are not
// kept by scope, so a part has none.
function matchingPart(row, matches, paths, steps) {
    const isFound = ({ scope }) => matches(searchText(row), paths[scope]);
    const found = row.sites.filter(isFound).length;
    if (found === 0 || found === row.sites.length) return found ? row : null;
    const part = addUp(siteParts(row).filter(({ place }) => isFound(place)));
    const unknown = { min_ns: null, p50_ns: null, p99_ns: null, max_ns: null, compile_ns: null };
    return {
        ...row,
        ...unknown,
        ...part,
        ...(runsOutsideSteps(row, steps) && NO_STEP_FIGURES),
        whole: row,
        bytes: null,
        gbps: null,
        draws: undefined,
        mean_ns: part.total_ns === null || row.grouped ? null : part.total_ns / part.calls,
        margin_ns: row.margin_ns * Math.sqrt(part.total_ns / row.total_ns),
    };
}

function rowsPanel(profile, rows, view) {
    const table = rowsTable(profile, rows, view);
    const paths = pathTexts(profile.scopes);
    const used = [...new Set(rows.map(({ device }) => device))].sort((a, b) => a - b);
    const options = used.map((index) => [deviceLabel(profile.devices, index), index]);

    function narrow(matches, isChosen) {
        const kept = rows
            .filter(isChosen)
            .map((row) => (matches ? matchingPart(row, matches, paths, profile.steps) : row))
            .filter(Boolean);
        table.show(kept);
        const lacksSteps = kept.some((row) => row.whole && row.calls_per_step === null);
        const found = { ...addUp(kept), ...(lacksSteps && NO_STEP_FIGURES) };
        return `${countOf(kept, rows, view.noun)}: ${foundTime(found, view.whole)}`;
    }

    const menu = { label: "Device", all: "All devices", field: "device", options };
    const toolbar = filterBar({ label: "Search names and scopes", menu, narrow });
    const submits = view.id === "passes" && submitsSection(profile);
    return el("div.stack", null, submits, toolbar.node, table.node);
}

function rowsViews(profile) {
    return ROW_VIEWS.map((view) => {
        const rows = profile.rows.filter((row) => viewOf(row) === view);
        return rows.length && { ...view, build: () => rowsPanel(profile, rows, view) };
    });
}
