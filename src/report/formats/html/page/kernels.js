// The searchable table of kernels, or of CPU tasks.
/* global DataTable, count, counted, duration, el, estimate, filterBar, kernelDetail, largest */
/* global named, numberColumn, percent, shareBar, sum */
/* exported deviceLabel, kernelColumn, kernelsView, searchText, shareColumn */
"use strict";

const KIND_BADGES = { graph: "whole graph", group: "group", other: "past the limit" };

function deviceLabel(devices, index) {
    return `${devices[index].api} ${index}: ${devices[index].name}`;
}

function searchText(kernel) {
    const texts = [
        kernel.name,
        kernel.shortName,
        kernel.symbol,
        ...kernel.tags.map(({ name }) => name),
    ];
    return (kernel.searchText = kernel.searchText || texts.join("\n").toLowerCase());
}

// Says which device a row is on where the rows are on several.
function kernelColumn(title, kernels) {
    const manyDevices = kernels.some(({ device }) => device !== kernels[0].device);
    const cell = (kernel) =>
        named(
            kernel.shortName,
            kernel.name,
            KIND_BADGES[kernel.kind],
            kernel.grouped && `${kernel.timed ? "partly " : ""}timed in a group`,
            kernel.includes_waiting && "includes waiting",
            kernel.backend,
            manyDevices && `${kernel.api} ${kernel.device}`
        );
    return { title, kind: "name", value: (kernel) => kernel.shortName, cell };
}

// The largest row fills its bar.
function shareColumn(rows, share, format = percent) {
    const most = largest(rows, share);
    const cell = (row) => shareBar(share(row) / most, format(share(row)));
    return { title: "Share", kind: "bar", value: share, cell };
}

function estimatedTotal(kernel) {
    if (!kernel.estimated) return duration(kernel.total_ns);
    const title = `Estimated from ${count(kernel.timed)} of ${counted(kernel.calls, "call")}`;
    return el("span", { title }, estimate(kernel.total_ns, true));
}

function kernelColumns(profile, kernels, noun) {
    const time = (title, field, needs) =>
        numberColumn(title, (row) => row[field], duration, { needs });
    const margin = (row) => (row.estimated ? row.margin_ns / row.total_ns : null);
    const perFrame = profile.frames.calls > 0;
    return [
        kernelColumn(noun === "task" ? "Task" : "Kernel", kernels),
        shareColumn(kernels, (row) => row.share),
        { title: "Total", value: (row) => row.total_ns, cell: estimatedTotal },
        kernels.some((row) => row.estimated) &&
            numberColumn("±", margin, percent, {
                needs: "medium",
                help: "Half the width of the 95% interval around an estimated total",
            }),
        numberColumn("Calls", (row) => row.calls, count, { needs: "medium" }),
        time("Mean", "mean_ns", "medium"),
        perFrame ? time("Per frame", "ns_per_frame", "large") : time("Min", "min_ns", "large"),
        time("p50", "p50_ns", "large"),
        time("p99", "p99_ns", "large"),
        time("Max", "max_ns", "large"),
    ];
}

function timeAndShare(kernels) {
    if (kernels.length && !kernels.some((kernel) => kernel.timed)) return "not timed";
    const total = sum(kernels, (kernel) => kernel.total_ns);
    const isEstimated = kernels.some((kernel) => kernel.estimated);
    return `${estimate(total, isEstimated)}, ${percent(sum(kernels, (kernel) => kernel.share))}`;
}

function kernelsPanel(profile, kernels, noun) {
    const table = new DataTable({
        label: `${noun}s`,
        columns: kernelColumns(profile, kernels, noun),
        rows: kernels,
        sortBy: "Total",
        detail: kernelDetail,
    });
    const used = [...new Set(kernels.map(({ device }) => device))].sort((a, b) => a - b);
    const options = used.map((index) => [deviceLabel(profile.devices, index), index]);
    const toolbar = filterBar(table, {
        label: "Search names and tags",
        text: searchText,
        menu: { label: "Device", all: "All devices", field: "device", options },
        noun,
        addUp: timeAndShare,
    });
    return el("div.stack", null, toolbar, table.node);
}

function kernelsView(profile, kernels, { id, title, noun }) {
    return kernels.length && { id, title, build: () => kernelsPanel(profile, kernels, noun) };
}
