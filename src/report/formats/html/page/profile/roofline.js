// Declared work: for each device a roofline, and the rates of its kernels and tile levels.
/* global UNKNOWN, chart, colour, count, decadeTicks, deviceLabel, duration, el */
/* global figure, named, numberColumn, percent, scaled, section, shareBar, tableOf */
/* exported levelsTable, rooflineView */
"use strict";

const LEVEL_POINTS = { whole: "circle", macro: "rect", midi: "rectRot", micro: "triangle" };

// A row is {name, level, rates, kernel}, with no kernel for a whole device.
function levelRows(levels, kernel) {
    return Object.entries(levels || {}).map(([level, rates]) => ({ level, rates, kernel }));
}

function ratesTable(rows, first, prefix) {
    const rate = (title, field, format, more) =>
        rows.some((row) => row.rates[field]) &&
        numberColumn(title, (row) => row.rates[field], format, more);
    const efficiency = ({ rates }) =>
        rates.efficiency === null ? UNKNOWN : shareBar(rates.efficiency, percent(rates.efficiency));
    const columns = [
        { ...first, kind: "name" },
        rate("Of peak", "efficiency", percent, { kind: "bar", cell: efficiency, needs: "medium" }),
        rate("GFLOP/s", "gflops", figure),
        rate("GB/s", "gbps", figure),
        rate("FLOP/byte", "intensity", figure, { needs: "medium" }),
        rate("Elements/s", "elements_per_s", scaled, { needs: "large" }),
        rate("Cache misses", "cache_misses", scaled, { needs: "large" }),
        rate("Calls", "calls", count, { needs: "large" }),
        rate("Total", "total_ns", duration, { needs: "medium" }),
    ];
    const assumed = rows.some((row) => row.rates.bytes_assumed);
    return [
        tableOf(rows, { label: "Declared work", prefix, columns, sortBy: "Total", page: 25 }),
        assumed &&
            el("p.hint", null, "Where no bytes were declared, an element counts as 4 bytes."),
    ];
}

function levelsTable(levels, prefix) {
    const level = (row) => row.level;
    const first = { title: "Tile level", value: level, cell: level };
    return levels && ratesTable(levelRows(levels), first, `${prefix}levels.`);
}

// Whole decades around the values, with room for a point at either end.
function decades(values) {
    const logs = values.filter((value) => value > 0 && value < Infinity).map(Math.log10);
    return {
        min: 10 ** Math.floor(logs.reduce((a, b) => Math.min(a, b)) - 0.15),
        max: 10 ** Math.ceil(logs.reduce((a, b) => Math.max(a, b)) + 0.15),
    };
}

// The roof has only the parts whose peak is known.
function roofAt({ peak_gflops: gflops, peak_gbps: gbps }, intensity) {
    return Math.min(gflops || Infinity, intensity * gbps || Infinity);
}

function roofLine(device, across) {
    const { peak_gflops: gflops, peak_gbps: gbps } = device;
    const xs = [across.min, gflops && gbps && gflops / gbps, across.max].filter(Boolean);
    const peaks = [gflops && `${figure(gflops)} GFLOP/s`, gbps && `${figure(gbps)} GB/s`];
    return {
        label: `Peak: ${peaks.filter(Boolean).join(", ")}`,
        data: xs.map((x) => ({ x, y: roofAt(device, x) })),
        showLine: true,
        borderColor: colour("warn-bar"),
        borderWidth: 2,
        pointStyle: "line",
        pointRadius: 0,
        pointHitRadius: 0,
    };
}

// A plugin that names the points, the longest-running first, where the name has room.
function pointNames(rows) {
    const afterDatasetsDraw = ({ ctx, chartArea, scales }) => {
        const taken = [];
        ctx.save();
        ctx.fillStyle = colour("text");
        ctx.textBaseline = "middle";
        for (const { kernel, rates } of rows.slice(0, 12)) {
            const name =
                kernel.shortName.length > 32
                    ? `${kernel.shortName.slice(0, 31)}…`
                    : kernel.shortName;
            const { width } = ctx.measureText(name);
            const [x, y] = [
                scales.x.getPixelForValue(rates.intensity),
                scales.y.getPixelForValue(rates.gflops),
            ];
            const left = x + 11 + width < chartArea.right ? x + 11 : x - 11 - width;
            const hits = (box) =>
                Math.abs(box.y - y) < 14 && box.left < left + width && left < box.left + box.width;
            if (left < chartArea.left || taken.some(hits)) continue;
            taken.push({ left, width, y });
            ctx.fillText(name, left, y);
        }
        ctx.restore();
    };
    return { id: "names", afterDatasetsDraw };
}

function rooflineChart(device, rows) {
    const ridge = device.peak_gflops && device.peak_gbps && device.peak_gflops / device.peak_gbps;
    const across = decades([...rows.map(({ rates }) => rates.intensity), ridge]);
    const heights = rows.flatMap(({ rates }) => [rates.gflops, roofAt(device, rates.intensity)]);
    const up = decades([...heights, device.peak_gflops]);
    const axis = (text, range) => ({
        type: "logarithmic",
        ...range,
        title: { display: true, text },
        afterBuildTicks: decadeTicks,
        ticks: {
            callback: (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 1 }),
        },
    });
    const points = (level) => ({
        label: level,
        data: rows
            .filter((row) => row.level === level)
            .map((row) => ({ x: row.rates.intensity, y: row.rates.gflops, row })),
        pointStyle: LEVEL_POINTS[level],
        pointRadius: 6,
        pointHoverRadius: 8,
        backgroundColor: colour("bar"),
        borderColor: colour("card"),
    });
    const label = ({ raw }) =>
        `${raw.row.kernel.shortName}: ${figure(raw.y)} GFLOP/s at ${figure(raw.x)} FLOP/byte`;
    const levels = [...new Set(rows.map((row) => row.level))];
    const hasRoof = device.peak_gflops || device.peak_gbps;
    return chart("Roofline of the rows in the table below", () => ({
        type: "scatter",
        data: { datasets: [...levels.map(points), ...(hasRoof ? [roofLine(device, across)] : [])] },
        options: {
            scales: { x: axis("Arithmetic intensity, FLOP/byte", across), y: axis("GFLOP/s", up) },
            plugins: {
                legend: { display: true, align: "end", labels: { usePointStyle: true } },
                tooltip: { callbacks: { label }, filter: ({ raw }) => raw.row },
            },
        },
        plugins: [pointNames(rows)],
    }));
}

function missingPeaks({ peak_gflops: gflops, peak_gbps: gbps }) {
    if (!gflops && !gbps)
        return "No peak is known. For a roof, set KTRACE_PEAK_GFLOPS and KTRACE_PEAK_GBPS.";
    if (gflops && gbps) return null;
    const [peak, part, setting] = gflops
        ? ["bandwidth", "slope", "KTRACE_PEAK_GBPS"]
        : ["GFLOP/s", "flat top", "KTRACE_PEAK_GFLOPS"];
    return (
        `The peak ${peak} is not known, so the roof has no ${part}, and “Of peak” goes by the ` +
        `other peak alone. Set ${setting} when you run the program.`
    );
}

function deviceWork({ devices, kernels }, index) {
    const device = devices[index];
    const rows = kernels
        .filter((kernel) => kernel.device === index)
        .flatMap((kernel) => levelRows(kernel.levels, kernel));
    if (!rows.length) return null;
    const plotted = rows.filter(({ rates }) => rates.intensity && rates.gflops);
    const cell = ({ kernel, level }) =>
        named(kernel.shortName, kernel.name, level !== "whole" && level);
    const first = { title: "Kernel", value: (row) => row.kernel.shortName, cell };
    const missing = device.api !== "cpu" && missingPeaks(device);
    return section(
        deviceLabel(devices, index),
        plotted.length > 0 && el("div.tall", null, rooflineChart(device, plotted)),
        missing && el("p.hint", null, missing),
        ratesTable(rows, first, `${index}.`),
        Object.keys(device.levels || {}).length > 1 && levelsTable(device.levels, `${index}.`)
    );
}

function rooflineView(profile) {
    const build = () =>
        el(
            "div.stack",
            null,
            profile.devices.map((_, index) => deviceWork(profile, index))
        );
    return (
        profile.kernels.some((kernel) => kernel.work) && {
            id: "roofline",
            title: "Roofline",
            build,
        }
    );
}
