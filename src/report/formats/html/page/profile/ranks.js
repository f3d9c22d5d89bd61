// A merge: each rank's GPU time, and how each row's total is spread over the ranks.
/* global DataTable, chart, colour, count, countOf, duration, el, filterBar, nameColumn, named */
/* global numberColumn, percent, plainText, processLabel, searchText, section, shareColumn */
/* global signed, sum, tableOf */
/* exported ranksView */
"use strict";

function ranksChart(ranks, marked) {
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
                        colour(rank === marked ? "warn-bar" : "bar")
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
        ranks.some((rank) => rank.collective_ns) &&
            numberColumn("Collectives", (rank) => rank.collective_ns, duration, {
                needs: "medium",
                help: "include waiting for the other ranks",
            }),
        numberColumn("Wall time", (rank) => rank.wall_ns, duration, { needs: "medium" }),
        numberColumn("Waiting", (rank) => rank.wait_ns, duration, { needs: "medium" }),
        numberColumn("Calls", (rank) => rank.calls, count, { needs: "medium" }),
    ];
    const table = { label: "Ranks", prefix: "ranks.", columns, sortBy: "GPU time", page: 4 };
    return tableOf(ranks, table);
}

// The stored spread is over the ranks that timed the row. The others share what is left of its
// total, which is nothing unless the merge priced their calls.
function spreadOverAll({ spread, total_ns: totalNs }, rankCount) {
    const others = rankCount - spread.ranks;
    if (!others) return spread;
    const otherNs = Math.max(totalNs - spread.ranks * spread.mean_ns, 0) / others;
    const between = ((spread.mean_ns - otherNs) ** 2 * spread.ranks * others) / rankCount;
    return {
        ...spread,
        min_ns: Math.min(spread.min_ns, otherNs),
        mean_ns: totalNs / rankCount,
        stddev_ns: Math.sqrt((spread.squares + between) / rankCount),
    };
}

function spreadTable(rows, ranks) {
    const time = (title, field, needs) =>
        numberColumn(title, (row) => row.spread[field], duration, { needs });
    const excess = ({ spread }) => Math.max(spread.max_ns - spread.mean_ns, 0);
    const slowest = (row) => processLabel(ranks[row.spread.slowest]);
    const help = "is its total on the slowest rank, less the mean. A rank that did not run it is 0";
    const columns = [
        nameColumn("Total per rank of", rows),
        shareColumn(rows, excess, { title: "Over the mean", help }, duration),
        { title: "Slowest", kind: "text", value: (row) => row.spread.slowest, cell: slowest },
        time("Min", "min_ns", "medium"),
        time("Mean", "mean_ns", "medium"),
        time("Max", "max_ns", "medium"),
        time("Std. dev.", "stddev_ns", "large"),
        numberColumn("Ranks", (row) => row.spread.ranks, count, {
            needs: "large",
            help: "that timed it",
        }),
    ];
    return new DataTable({ label: "Spread", columns, sortBy: "Over the mean" });
}

function ranksPanel({ ranks, gpuRows, straggler }) {
    const order = [...ranks].sort((a, b) => a.rank - b.rank);
    const busiest = ranks.reduce((a, b) => (b.gpu_ns > a.gpu_ns ? b : a));
    const mean = sum(ranks, (rank) => rank.gpu_ns) / ranks.length;
    const rows = gpuRows
        .filter((row) => row.spread)
        .map((row) => ({ ...row, spread: spreadOverAll(row, ranks.length) }));
    const spread = spreadTable(rows, ranks);

    function narrow(matches) {
        const kept = matches ? rows.filter((row) => matches(searchText(row))) : rows;
        spread.show(kept);
        return countOf(kept, rows, "row");
    }

    const excess = percent(busiest.gpu_ns / mean - 1);
    const most = `The most GPU time is on ${processLabel(busiest)}, ${excess} over the mean`;
    return el(
        "div.stack",
        null,
        section(
            straggler ? straggler.message : mean ? most : "GPU time",
            ranksChart(order, straggler ? ranks[straggler.index] : busiest),
            ranksTable(order, mean)
        ),
        filterBar({ label: "Search names", narrow }).node,
        spread.node
    );
}

function ranksView(profile) {
    return (
        profile.ranks.length && { id: "ranks", title: "Ranks", build: () => ranksPanel(profile) }
    );
}
