// What opens under a kernel's row: its histogram, statistics, resources, shapes and tags.
/* global DataTable, UNKNOWN, banner, count, duration, el, facts, figure, fullName, histogram */
/* global levelsTable, named, numberColumn, percent, section, shareColumn, size */
/* exported kernelDetail */
"use strict";

const SHAPE_BADGES = { "small-grid": "too small to fill the GPU", grouped: "timed in a group" };

function totalWithInterval(kernel) {
    const total = duration(kernel.total_ns);
    return kernel.estimated ? `≈ ${total} ±\u00a0${duration(kernel.margin_ns)}` : total;
}

function statistics(kernel) {
    const time = (label, field) => [label, kernel[field] !== null && duration(kernel[field])];
    return facts([
        [kernel.estimated ? "Total, 95% interval" : "Total", totalWithInterval(kernel)],
        ["Calls", count(kernel.calls)],
        ["Timed", count(kernel.timed)],
        ["Readings lost", kernel.lost && count(kernel.lost)],
        ["Timed in a group", kernel.grouped && count(kernel.grouped)],
        time("Mean", "mean_ns"),
        time("Std. deviation", "stddev_ns"),
        time("Min", "min_ns"),
        time("p50", "p50_ns"),
        time("p90", "p90_ns"),
        time("p99", "p99_ns"),
        time("Max", "max_ns"),
        time("First", "first_ns"),
        time("Last", "last_ns"),
        ["Host, per launch", kernel.launch_ns && duration(kernel.launch_ns / kernel.calls)],
        ["Calls per frame", kernel.calls_per_frame && figure(kernel.calls_per_frame)],
        ["Time per frame", kernel.ns_per_frame && duration(kernel.ns_per_frame)],
    ]);
}

function resources({ resources: used }) {
    return (
        used &&
        facts([
            ["Registers per thread", count(used.registers)],
            ["Static shared", size(used.static_shared_bytes)],
            ["Local memory", size(used.local_bytes)],
        ])
    );
}

// "64 × 8": sizes of 1 at the end say nothing.
function extent([x, y, z]) {
    return (z !== 1 ? [x, y, z] : y !== 1 ? [x, y] : [x]).join(" × ");
}

function shapeName({ grid, block, flags, threads }) {
    if (flags.includes("other")) return "other shapes";
    const hasGrid = threads !== null || grid.some(Boolean);
    const parts = [hasGrid && `grid ${extent(grid)}`, block[0] && `block ${extent(block)}`];
    return parts.filter(Boolean).join(", ");
}

function shapeCell(shape) {
    const badges = shape.flags
        .filter((flag) => flag !== "other")
        .map((flag) => SHAPE_BADGES[flag] || flag);
    const waits = shape.crowded_ns >= shape.total_ns / 4 && "includes waiting";
    return named(shapeName(shape) || UNKNOWN, shapeName(shape), ...badges, waits);
}

// The columns that shapes and tags share: each is a part of its kernel.
function partColumns(kernel, parts) {
    return [
        shareColumn(parts, (part) => (kernel.total_ns ? part.total_ns / kernel.total_ns : null)),
        numberColumn("Total", (part) => part.total_ns, duration),
        numberColumn("Calls", (part) => part.calls, count, { needs: "medium" }),
    ];
}

function shapesTable(kernel) {
    const { shapes } = kernel;
    const ifAny = (title, field, format, help) =>
        shapes.some((shape) => shape[field]) &&
        numberColumn(title, (shape) => shape[field], format, { needs: "large", help });
    const columns = [
        { title: "Shape", kind: "name", value: (shape) => shape.threads, cell: shapeCell },
        ...partColumns(kernel, shapes),
        numberColumn("Mean", (shape) => shape.mean_ns, duration, { needs: "medium" }),
        ifAny("Threads", "threads", count),
        ifAny("Shared", "shared_bytes", size, "Dynamic shared memory"),
        ifAny("Occupancy", "occupancy", percent, "Theoretical"),
    ];
    if (!shapes.some((shape) => shapeName(shape) || shape.flags.length)) return null;
    return new DataTable({ label: "Shapes", columns, rows: shapes, sortBy: "Total", page: 8 }).node;
}

function tagsTable(kernel) {
    const { tags } = kernel;
    const columns = [
        {
            title: "Tag",
            kind: "name",
            value: (tag) => tag.name,
            cell: (tag) => named(tag.name, tag.name),
        },
        ...partColumns(kernel, tags),
    ];
    if (!kernel.sites.some((site) => site.scope)) return null;
    return new DataTable({ label: "Tags", columns, rows: tags, sortBy: "Total", page: 8 }).node;
}

function kernelDetail(kernel) {
    const buckets = kernel.shapes.map((shape) => shape.histogram);
    return el(
        "div.stack",
        null,
        fullName(kernel.name, kernel.symbol !== kernel.name && kernel.symbol),
        kernel.includes_waiting &&
            banner(
                "warn",
                "Includes waiting.",
                "Its time includes waiting for room on the GPU, behind another stream's work."
            ),
        el(
            "div.columns",
            null,
            section("Time per call", histogram(buckets, kernel, "calls")),
            section("Statistics", statistics(kernel), resources(kernel))
        ),
        section("Launch shapes", shapesTable(kernel)),
        section("Tags", tagsTable(kernel)),
        section("Declared work", levelsTable(kernel.levels))
    );
}
