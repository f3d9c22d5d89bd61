// What opens under a row: its histogram, statistics, resources, shapes, lines and tags.
/* global UNKNOWN, addUp, banner, count, duration, el, estimate, facts, figure, fullName, gather */
/* global histogram, levelsTable, lineName, meanCount, named, numberColumn, originParts, percent */
/* global readShapes, section, shareColumn, size, tableOf, whenLoaded */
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
        ["Compiling, apart", kernel.compile_ns && duration(kernel.compile_ns)],
        ["Bytes per call", kernel.bytes && size(kernel.bytes / kernel.calls)],
        ["Draws", kernel.draws && count(kernel.draws)],
        ["Calls per step", kernel.calls_per_step && meanCount(kernel.calls_per_step)],
        ["Time per step", kernel.ns_per_step && estimate(kernel.ns_per_step, kernel.estimated)],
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

function shapeName({ bytes, grid, block, flags, threads }, { isOperation }) {
    if (flags.includes("other")) return "other shapes";
    if (flags.includes("sized")) return size(bytes);
    if (isOperation) return grid.some(Boolean) ? extent(grid) : "";
    const hasGrid = threads !== null || grid.some(Boolean);
    const parts = [hasGrid && `grid ${extent(grid)}`, block[0] && `block ${extent(block)}`];
    return parts.filter(Boolean).join(", ");
}

function shapeCell(shape, kernel) {
    const name = shapeName(shape, kernel);
    const badges = shape.flags
        .filter((flag) => flag !== "other" && flag !== "sized")
        .map((flag) => SHAPE_BADGES[flag] || flag);
    const waits = shape.crowded_ns >= shape.total_ns / 4 && "includes waiting";
    return named(name || UNKNOWN, name, ...badges, waits);
}

function partTable(label, parts, columns, prefix) {
    return tableOf(parts, {
        label,
        prefix: `${prefix}${label}.`,
        columns,
        sortBy: "Total",
        page: 8,
    });
}

// The columns that shapes, lines and tags share: each is a part of its kernel.
function partColumns(kernel, parts) {
    return [
        shareColumn(parts, (part) => part.total_ns / kernel.total_ns, { help: "of this row" }),
        numberColumn(
            "Total",
            (part) => part.total_ns,
            (ns) => estimate(ns, kernel.estimated)
        ),
        numberColumn("Calls", (part) => part.calls, count, { needs: "medium" }),
    ];
}

function shapesTable(kernel, prefix) {
    const { shapes } = kernel;
    const ifAny = (title, field, format, help) =>
        shapes.some((shape) => shape[field]) &&
        numberColumn(title, (shape) => shape[field], format, { needs: "large", help });
    const columns = [
        {
            title: "Shape",
            kind: "name",
            value: (shape) => shape.bytes || shape.threads || shape.grid[0] * shape.grid[1],
            cell: (shape) => shapeCell(shape, kernel),
        },
        ...partColumns(kernel, shapes),
        numberColumn("Mean", (shape) => shape.mean_ns, duration, { needs: "medium" }),
        ifAny("Threads", "threads", count),
        ifAny("Shared", "shared_bytes", size, "is dynamic shared memory"),
        ifAny("Occupancy", "occupancy", percent, "is theoretical"),
    ];
    if (!shapes.some((shape) => shapeName(shape, kernel) || shape.flags.length)) return null;
    return partTable("Shapes", shapes, columns, prefix);
}

function tagsTable(kernel, prefix) {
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
    return partTable("Tags", tags, columns, prefix);
}

function originsTable(kernel, origins, prefix) {
    const names = ({ place }) => [lineName(place) || "<no line>", place.module, place.op];
    const gathered = gather(originParts(kernel, origins), (part) => names(part).join("\n"));
    const rows = [...gathered.values()].map((parts) => ({
        names: names(parts[0]),
        ...addUp(parts),
    }));
    const cell = ({ names: [line, ...owners] }) => named(line, line, ...owners);
    const columns = [
        { title: "Line", kind: "name", value: (row) => row.names[0], cell },
        ...partColumns(kernel, rows),
    ];
    return kernel.origins && kernel.origins.length > 0 && partTable("Lines", rows, columns, prefix);
}

function detailParts(kernel, origins, prefix) {
    const buckets = kernel.shapes.map((shape) => shape.histogram);
    return [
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
        section("Python lines", originsTable(kernel, origins, prefix)),
        section(kernel.isOperation ? "Sizes" : "Launch shapes", shapesTable(kernel, prefix)),
        section("Tags", tagsTable(kernel, prefix)),
        section("Declared work", levelsTable(kernel.levels, prefix)),
    ];
}

function kernelDetail({ origins }, row, prefix) {
    const detail = el("div.stack");
    whenLoaded(() => {
        const parts = detailParts({ ...row, shapes: readShapes(row.key) }, origins, prefix);
        detail.append(...parts.filter(Boolean));
    });
    return detail;
}
