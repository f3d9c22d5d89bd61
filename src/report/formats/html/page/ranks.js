// A merge: each rank's GPU time, and how each kernel's total is spread over the ranks.
/* global DataTable, chart, colour, count, duration, el, filterBar, kernelColumn, named */
/* global numberColumn, percent, plainText, processLabel, searchText, section, shareColumn */
/* global signed, sum */
/* exported ranksView */
"use strict";

function ranksChart(ranks, slowest) {
    const callbacks = {
        title: ([{ dataIndex }]) =>
            `${processLabel(ranks[dataIndex])} ${plainText(ranks[dataIndex].host || "")}`,
        label: ({ raw }) => duration(raw),
    };
    return chart("GPU time of each rank, as in the table of ranks", () => ({
        type: "bar",
        data: {
            labels: ranks.map(processLabel),
            datasets: [
                {
                    data: ranks.map((rank) => rank.gpu_ns),
                    backgroundColor: ranks.map((rank) =>
                        colour(rank === slowest ? "warn-bar" : "bar")
                    ),
                    maxBarThickness: 64,
                    categoryPercentage: 1,
                    barPercentage: ranks.length > 128 ? 1 : 0.8,
                },
            ],
        },
        options: {
            interaction: { mode: "index", intersect: false },
            scales: {
                x: {
                    grid: { display: false },
                    ticks: { maxRotation: 0, autoSkipPadding: 16, sampleSize: 16 },
                },
                y: { ticks: { maxTicksLimit: 6, callback: (ns) => duration(ns) } },
            },
            plugins: { tooltip: { callbacks } },
        },
    }));
}

function ranksTable(ranks, mean) {
    const cell = (rank) =>
        named(processLabel(rank), `pid ${rank.pid}`, rank.host, !rank.finished && "unfinished");
    const columns = [
        {
            title: "Rank",
            kind: "name",
            value: (rank) => (rank.rank === null ? rank.pid : rank.rank),
            cell,
        },
        numberColumn("GPU time", (rank) => rank.gpu_ns, duration),
        numberColumn(
            "To mean",
            (rank) => rank.gpu_ns / mean - 1,
            (change) => signed(change, percent)
        ),
        numberColumn("Wall time", (rank) => rank.wall_ns, duration, { needs: "medium" }),
        numberColumn("Waiting", (rank) => rank.wait_ns, duration, { needs: "medium" }),
        numberColumn("Calls", (rank) => rank.calls, count, { needs: "medium" }),
    ];
    return new DataTable({ label: "Ranks", columns, rows: ranks, sortBy: "GPU time", page: 4 })
        .node;
}

function spreadTable(kernels, ranks) {
    const time = (title, field, needs) =>
        numberColumn(title, (row) => row.spread[field], duration, { needs });
    const excess = ({ spread }) => spread.max_ns - spread.mean_ns;
    const slowest = (row) => processLabel(ranks[row.spread.slowest]);
    const columns = [
        kernelColumn("Kernel, total per rank", kernels),
        {
            ...shareColumn(kernels, excess, duration),
            title: "Over the mean",
            help: "On its slowest rank",
        },
        { title: "Slowest", kind: "text", value: (row) => row.spread.slowest, cell: slowest },
        time("Min", "min_ns", "medium"),
        time("Mean", "mean_ns", "medium"),
        time("Max", "max_ns", "medium"),
        time("Std. dev.", "stddev_ns", "large"),
        numberColumn("Ranks", (row) => row.spread.ranks, count, {
            needs: "large",
            help: "That timed it",
        }),
    ];
    return new DataTable({ label: "Spread", columns, rows: kernels, sortBy: "Over the mean" });
}

function ranksPanel({ ranks, kernels }) {
    const order = [...ranks].sort((a, b) => a.rank - b.rank);
    const slowest = ranks.reduce((a, b) => (b.gpu_ns > a.gpu_ns ? b : a));
    const mean = sum(ranks, (rank) => rank.gpu_ns) / ranks.length;
    const spread = spreadTable(
        kernels.filter((kernel) => kernel.spread && kernel.api !== "cpu"),
        ranks
    );
    const excess = percent(slowest.gpu_ns / mean - 1);
    const verdict = `The slowest is ${processLabel(slowest)}, ${excess} over the mean`;
    return el(
        "div.stack",
        null,
        section(mean ? verdict : "GPU time", ranksChart(order, slowest), ranksTable(order, mean)),
        filterBar(spread, { label: "Search kernels", text: searchText, noun: "kernel" }),
        spread.node
    );
}

function ranksView(profile) {
    return (
        profile.ranks.length && { id: "ranks", title: "Ranks", build: () => ranksPanel(profile) }
    );
}
