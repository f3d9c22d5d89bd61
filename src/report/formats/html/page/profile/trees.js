// GPU time by scope, Python stack or native stack: a flame graph, and for scopes a table.
/* global DataTable, FlameGraph, addUp, count, counted, duration, el, estimate, filterBar */
/* global foundTime, gather, numberColumn, originParts, partsTable, pathTexts, percent */
/* global searchText, section, shareColumn, siteParts */
/* exported treeViews */
"use strict";

const TREE_VIEWS = [
    {
        id: "python",
        title: "Python",
        noun: "Python stack",
        tree: "python_stacks",
        field: "stack",
        partsOf: (row, { origins }) => originParts(row, origins),
    },
    { id: "scopes", title: "Scopes", noun: "scope", tree: "scopes", field: "scope" },
    { id: "stacks", title: "Stacks", noun: "stack", tree: "stacks", field: "stack" },
];

// A frame reads "step (train.py:41)", and the user's files are those that origins' lines name.
function ownFrameTest(origins = []) {
    const fileOf = (text) => text.replace(/^.*? \(|:\d+\)?$/g, "");
    const files = new Set(origins.filter(({ line }) => line).map(({ line }) => fileOf(line)));
    return (frame) => files.has(fileOf(frame));
}

// The stored nodes, and a leaf under each for every row that ran there. A parent precedes its
// children. `all` is the sum of a node's leaves.
function treeNodes(profile, { tree, field, partsOf = siteParts }) {
    const paths = pathTexts(profile[tree]);
    const isOwn = ownFrameTest(profile.origins);
    const nodes = [];
    const add = (node) => {
        nodes.push(node);
        if (node.parent) node.parent.children.push(node);
    };
    profile[tree].forEach((stored, index) => {
        const [key, name] = [String(index), index ? stored.name : "all"];
        const [parent, path] = [nodes[stored.parent], paths[index]];
        add({ key, name, parent, children: [], stored, path, isOwn: isOwn(name) });
    });
    for (const row of profile.gpuRows) {
        for (const [index, parts] of gather(partsOf(row, profile), (at) => at.place[field] || 0)) {
            const all = parts.length > 1 ? { ...addUp(parts), row } : parts[0];
            // A scope may lie outside the steps, and the report does not say.
            all.ns_per_step = all.step_share = null;
            const [key, name] = [`${index}.${row.key}`, row.shortName];
            add({ key, name, parent: nodes[index], children: [], isLeaf: true, all });
        }
    }
    for (const node of [...nodes].reverse()) {
        node.all = node.all || addUp(node.children.map(({ all }) => all));
        node.total_ns = node.all.total_ns;
        node.children.sort((a, b) => b.total_ns - a.total_ns);
    }
    return nodes;
}

// Gives each node the sum of the leaves under it that match, by their row's name and their path.
function findParts(nodes, matches) {
    const nothing = addUp([]);
    for (const node of [...nodes].reverse()) {
        if (!matches) node.found = node.all;
        else if (!node.isLeaf) node.found = addUp(node.children.map(({ found }) => found));
        else node.found = matches(searchText(node.all.row), node.parent.path) ? node.all : nothing;
        node.found_ns = node.found.total_ns;
    }
}

function foundLeaves(top) {
    const leaves = [];
    for (const pending = [top]; pending.length;) {
        const node = pending.pop();
        if (node.isLeaf && node.found.calls) leaves.push(node.found);
        node.children.forEach((child) => pending.push(child));
    }
    return leaves;
}

// The sum of what was found in the node itself, outside the nodes within it.
function foundDirectly(node) {
    return addUp(node.children.filter(({ isLeaf }) => isLeaf).map(({ found }) => found));
}

function scopePath(node) {
    const above = [];
    for (let at = node.parent; at.parent; at = at.parent) above.unshift(`${at.name} / `);
    return el("span.mono", null, el("span.quiet", null, above.join("")), node.name);
}

function scopesTable(scopes) {
    const timeOf = ({ calls, total_ns: ns }) => (calls ? ns : 0);
    const gpuNs = ({ found }) => timeOf(found);
    const ownNs = (node) => timeOf(foundDirectly(node));
    const perEntry = (ns) => (node) => (ns(node) === null ? null : ns(node) / node.stored.entries);
    const hostNs = ({ stored }) => stored.host_ns;
    const time = (title, value, needs, help) =>
        numberColumn(title, value, duration, { needs, help });
    const columns = [
        { title: "Scope", kind: "name", value: (node) => node.path, cell: scopePath },
        shareColumn(scopes, ({ found }) => (found.calls ? found.share : 0), {
            help: "of all GPU time",
        }),
        {
            title: "Total",
            value: gpuNs,
            cell: (node) => estimate(gpuNs(node), node.found.estimated),
        },
        time("Self", ownNs, "large", "outside the scopes within it"),
        numberColumn("Entries", ({ stored }) => stored.entries, count, {
            needs: "medium",
            help: "times that it was opened",
        }),
        time("GPU/entry", perEntry(gpuNs), "medium"),
        ...(scopes.some(hostNs)
            ? [
                  time("Host/entry", perEntry(hostNs), "medium"),
                  time("Host time", hostNs, "large", "for which it was open, whatever is searched"),
              ]
            : []),
        numberColumn("Calls", ({ found }) => found.calls || 0, count, { needs: "large" }),
    ];
    const detail = (node, prefix) =>
        partsTable(foundLeaves(node), prefix) || el("p", null, "Nothing ran on the GPU in it.");
    return new DataTable({ label: "Scopes", columns, sortBy: "Total", detail });
}

function outsideZoom({ root, top }) {
    const outsideNs = root.found_ns - top.found_ns;
    if (!(outsideNs > 0)) return "";
    const part = top.found_ns > 0 ? `${duration(outsideNs)} of it` : "All of it";
    return `. ${part} lies outside ${top.name}: zoom out to see it.`;
}

function treePanel(profile, view) {
    const nodes = treeNodes(profile, view);
    findParts(nodes, null);
    const isListed = ({ stored, all }, index) => index && stored && (all.calls || stored.host_ns);
    const scopes = nodes.filter(isListed);
    const table = view.id === "scopes" && scopesTable(scopes);
    const measure = ({ all }) =>
        `${estimate(all.total_ns, all.estimated)} · ${percent(all.share)} of all GPU time · ` +
        counted(all.calls, "call");
    const onZoom = () => toolbar.refresh();
    const flame = nodes[0].total_ns > 0 && new FlameGraph(nodes, { measure, onZoom });

    function narrow(matches) {
        const isFound = (node) => node.found.calls || (!node.all.calls && matches(node.path));
        findParts(nodes, matches);
        if (flame) flame.highlight(Boolean(matches));
        if (table) table.show(matches ? scopes.filter(isFound) : scopes);
        if (!matches) return "";
        const loose = foundDirectly(nodes[0]);
        const noRows = loose.calls ? "All of it ran in no scope." : "Nothing matches.";
        if (table) table.empty.textContent = noRows;
        const unscoped = loose.total_ns ? `, with ${duration(loose.total_ns)} in no scope` : "";
        const found = foundTime(nodes[0].found) + (table ? unscoped : "");
        return `Found ${found}${flame ? outsideZoom(flame) : ""}`;
    }

    const toolbar = filterBar({ label: `Search ${view.noun}s and kernels`, narrow });
    const graph = section(`GPU time by ${view.noun}`, flame ? flame.node : "No call was timed.");
    return el("div.stack", null, toolbar.node, graph, table && table.node);
}

function treeViews(profile) {
    return TREE_VIEWS.map((view) => {
        const isUsed = ({ calls, operations, host_ns: hostNs }) =>
            view.id === "python" || calls || operations || hostNs;
        const build = () => treePanel(profile, view);
        return (profile[view.tree] || []).slice(1).some(isUsed) && { ...view, build };
    });
}
