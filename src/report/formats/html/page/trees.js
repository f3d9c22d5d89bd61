// GPU time by scope or by call stack: a flame graph, and for scopes a table.
/* global DataTable, FlameGraph, count, duration, el, estimate, numberColumn, percent */
/* global searchBox, section, shareColumn */
/* exported treeView */
"use strict";

function addChild(parent, name, more) {
    const node = { name, parent, children: [], total: 0, calls: 0, ...more };
    if (parent) parent.children.push(node);
    return node;
}

// The report's nodes, with a leaf for each kernel under each. `field` is "scope" or "stack".
function flameNodes(stored, kernels, field) {
    const nodes = [];
    for (const { name, parent, total_ns: total, calls } of stored) {
        const text = nodes.length ? name : "all";
        nodes.push(addChild(nodes[parent], text, { total: total || 0, calls }));
    }
    for (const kernel of kernels) {
        const leaves = new Map();
        for (const site of kernel.sites) {
            const parent = nodes[site[field]];
            const { shortName, estimated } = kernel;
            if (!leaves.has(parent))
                leaves.set(parent, addChild(parent, shortName, { kernel, estimated }));
            leaves.get(parent).total += site.total_ns;
            leaves.get(parent).calls += site.calls;
        }
    }
    for (const node of [...nodes].reverse()) {
        node.estimated = node.children.some((child) => child.estimated);
        node.children.sort((a, b) => b.total - a.total);
    }
    return nodes;
}

function scopesTable(stored, nodes) {
    const paths = [];
    for (const { parent } of stored)
        paths.push(parent ? `${paths[parent]}${nodes[parent].name} / ` : "");
    const rows = stored
        .map((scope, index) => ({ ...scope, node: nodes[index], above: paths[index] }))
        .filter((row, index) => index && row.calls);
    const path = (row) => el("span.mono", null, el("span.quiet", null, row.above), row.node.name);
    const total = (row) => estimate(row.total_ns, row.node.estimated);
    const number = (title, field, format, needs, help) =>
        numberColumn(title, (row) => row[field], format, { needs, help });
    const columns = [
        { title: "Scope", kind: "name", value: (row) => row.above + row.node.name, cell: path },
        shareColumn(rows, (row) => row.total_ns / nodes[0].total),
        { title: "Total", value: (row) => row.total_ns, cell: total },
        number("Self", "self_ns", duration, "large", "Outside the scopes within it"),
        number("Entries", "entries", count, "medium", "How often it was opened"),
        number("Mean", "mean_ns", duration, "medium", "GPU time per entry"),
        number("Kernel calls", "calls", count, "large"),
    ];
    return new DataTable({ label: "Scopes", columns, rows, sortBy: "Total" });
}

function treePanel(stored, kernels, field) {
    const nodes = flameNodes(stored, kernels, field);
    const flame = nodes[0].total > 0 && new FlameGraph(nodes[0]);
    const table = field === "scope" && scopesTable(stored, nodes);
    const status = el("span.status", { role: "status" });

    function search(matches) {
        const found = flame && flame.highlight(matches);
        status.textContent =
            flame && matches ? `${duration(found)}, ${percent(found / nodes[0].total)}` : "";
        if (table)
            table.filter((row) => !matches || matches((row.above + row.node.name).toLowerCase()));
    }

    const hint = "Click or Enter zooms in, Escape zooms out, and the arrow keys move.";
    return el(
        "div.stack",
        null,
        el("div.toolbar", null, searchBox(`Search ${field}s and kernels`, search), status),
        flame
            ? section(`GPU time by ${field}`, flame.node, el("p.hint", null, hint))
            : section(`GPU time by ${field}`, "No call was timed."),
        table && table.node
    );
}

function treeView(stored, kernels, { id, title, noun }) {
    const isUsed = stored.some((node, index) => index && node.calls);
    return isUsed && { id, title, build: () => treePanel(stored, kernels, noun) };
}
