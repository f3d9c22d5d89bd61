// The distribution of a kernel's or a frame's durations.
/* global chart, colour, count, duration, markers, percent, scaled, sum */
/* exported histogram */
"use strict";

const BINS = 60;

// Where the bucket that starts at `ns` ends. Each power of two is cut into 128, as in the core.
function bucketEnd(ns) {
    return ns + 2 ** Math.max(Math.floor(Math.log2(ns)) - 7, 0);
}

function addWhole(weights, start, end, weight) {
    weights[Math.min(Math.max(Math.floor((start + end) / 2), 0), BINS - 1)] += weight;
}

function addShared(weights, start, end, weight) {
    for (let bin = Math.max(Math.floor(start), 0); bin < Math.min(end, BINS); bin++) {
        weights[bin] += (weight * (Math.min(end, bin + 1) - Math.max(start, bin))) / (end - start);
    }
}

// Bins that are equally wide on a logarithmic scale. Each histogram is as the report stores it:
// a bucket's start, its weight, and so on.
function rebin(histograms, { min_ns: min, max_ns: max, timed }) {
    // Never so close that single buckets or nanoseconds show.
    const margin = Math.max((0.3 - Math.log1p(max) + Math.log1p(min)) / 2, 0.03, 4 / (min + 20));
    const low = Math.max(Math.log1p(min) - margin, 0);
    const width = (Math.log1p(bucketEnd(max)) + margin - low) / BINS;
    const place = (ns) => (Math.log1p(ns) - low) / width;
    const weights = new Array(BINS).fill(0);
    // Few readings stay whole. Many are shared among the bins that their bucket overlaps, or bins
    // that hold one bucket more than their neighbours would show as peaks.
    const add = timed < 500 ? addWhole : addShared;
    for (const stored of histograms) {
        for (let index = 0; index < stored.length; index += 2) {
            add(weights, place(stored[index]), place(bucketEnd(stored[index])), stored[index + 1]);
        }
    }
    return { weights, place, timeAt: (bin) => Math.expm1(low + bin * width) };
}

// Round durations, about six of them, between the two.
function roundTicks(from, to) {
    const ticks = [];
    if (to > 4 * from) {
        const steps = to > 500 * from ? [1] : to > 20 * from ? [1, 2, 5] : [1, 2, 3, 5];
        for (let power = 1; power < to; power *= 10)
            ticks.push(...steps.map((step) => step * power));
    } else {
        const rough = Math.max((to - from) / 8, 1);
        const power = 10 ** Math.floor(Math.log10(rough));
        const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
        for (let tick = Math.floor(from / step) * step; tick < to; tick += step) ticks.push(tick);
    }
    return ticks.filter((tick) => tick >= from && tick <= to);
}

// `stats` gives the range and the percentiles to mark, and `noun` is what the buckets count.
function histogram(histograms, stats, noun) {
    if (!stats.timed) return null;
    const { weights, place, timeAt } = rebin(histograms, stats);
    const total = sum(weights, (weight) => weight);
    const ticks = roundTicks(timeAt(0), timeAt(BINS));
    const x = {
        type: "linear",
        min: 0,
        max: BINS,
        offset: false,
        grid: { offset: false, drawOnChartArea: false },
        afterBuildTicks: (axis) => (axis.ticks = ticks.map((ns) => ({ value: place(ns) }))),
        ticks: { callback: (bin) => duration(timeAt(bin)), maxRotation: 0, autoSkipPadding: 16 },
    };
    const callbacks = {
        title: ([{ dataIndex }]) =>
            `${duration(timeAt(dataIndex))} to ${duration(timeAt(dataIndex + 1))}`,
        label: ({ dataIndex }) =>
            `${count(weights[dataIndex])} ${noun} (${percent(weights[dataIndex] / total)})`,
    };
    const description = `Histogram from ${duration(stats.min_ns)} to ${duration(stats.max_ns)}`;
    return chart(description, () => ({
        type: "bar",
        data: {
            datasets: [
                {
                    data: weights.map((y, bin) => ({ x: bin + 0.5, y })),
                    // Keeps one slow call in a million visible, and an empty bin empty.
                    minBarLength: 2,
                    backgroundColor: ({ raw }) =>
                        raw && raw.y > 1e-6 ? colour("bar") : "transparent",
                    categoryPercentage: 1,
                },
            ],
        },
        options: {
            layout: { padding: { top: 18, right: 12 } },
            interaction: { mode: "nearest", axis: "x", intersect: false },
            scales: {
                x,
                y: {
                    ticks: { maxTicksLimit: 5, precision: 0, callback: (value) => scaled(value) },
                    title: { display: true, text: noun },
                },
            },
            plugins: { tooltip: { callbacks } },
        },
        plugins: [
            markers([
                ["p50", place(stats.p50_ns)],
                ["p99", place(stats.p99_ns)],
            ]),
        ],
    }));
}
