// GPU time by Python line, module, operator and category, as `ktrace report --group` gives it.
/* global DataTable, address, addUp, countOf, el, filterBar, foundTime, fullName, gather, link */
/* global nameColumn, named, originParts, rowTarget, searchText, section, tableOf, timeColumns */
/* exported GROUPINGS, groupsView, isGrouped, lineName, partsTable */
"use strict";

function lineName({ line, function: holder }) {
    return line && (holder ? `${line} ${holder}` : line);
}

// `owner(origin, row)` is the name of a part's group, if it has one.
const GROUPINGS = {
    line: { title: "Line", noun: "line", owner: lineName },
    module: { title: "Module", noun: "module", owner: (origin) => origin.module },
    op: { title: "Operator", noun: "operator", owner: (origin) => origin.op },
    category: { title: "Category", noun: "category", owner: (_, row) => row.category },
};

function groupName({ owner, noun }, { place, row }) {
    return owner(place, row) || `<no ${noun}>`;
}

function sumGroups(parts, grouping) {
    const gathered = gather(parts, (part) => groupName(grouping, part));
    return [...gathered].map(([name, own]) => ({ key: name, name, parts: own, ...addUp(own) }));
}

function ownedParts({ gpuRows, origins = [] }) {
    return gpuRows.flatMap((row) => originParts(row, origins));
}

function isKnown({ origins = [] }, grouping) {
    return grouping === GROUPINGS.category || origins.some((origin) => grouping.owner(origin));
}

// A filter may have left out all of a group's rows.
function isGrouped({ gpuRows, origins = [] }, by, name) {
    const isIn = (part) => groupName(GROUPINGS[by], part) === name;
    return gpuRows.some((row) => originParts(row, origins).some(isIn));
}

// The rows that the parts are of, each with the time of those parts alone.
function partsTable(parts, prefix) {
    const rows = [...gather(parts, (part) => part.row)].map(([row, own]) => ({
        row,
        ...addUp(own),
    }));
    const name = nameColumn(
        "Name",
        rows.map(({ row }) => row)
    );
    const { columns: times, sortBy } = timeColumns(rows);
    const columns = [
        { ...name, value: ({ row }) => name.value(row), cell: ({ row }) => name.cell(row) },
        ...times,
    ];
    const detail = ({ row }) =>
        el("div.stack", null, fullName(row.name), link(rowTarget(row), "Show all of this row"));
    const table = { label: "What ran", prefix, columns, sortBy, detail, page: 10 };
    return rows.length > 0 && section("What ran here", tableOf(rows, table));
}

function groupDetail(grouping, { parts }, prefix) {
    const { file } = parts[0].place;
    return el(
        "div.stack",
        null,
        grouping === GROUPINGS.line && file && fullName(file),
        partsTable(parts, prefix)
    );
}

function groupsPanel(profile) {
    const known = Object.keys(GROUPINGS).filter((by) => isKnown(profile, GROUPINGS[by]));
    const chosen = known.find((by) => by === address.choices.get("by")) || known[0];
    const grouping = GROUPINGS[chosen];
    const parts = ownedParts(profile);
    const all = sumGroups(parts, grouping);
    const cell = (group) => named(group.name, group.name);
    const { columns, sortBy } = timeColumns(all);
    const table = new DataTable({
        label: "Groups",
        columns: [
            { title: grouping.title, kind: "name", value: (group) => group.name, cell },
            ...columns,
        ],
        sortBy,
        detail: (group, prefix) => groupDetail(grouping, group, prefix),
    });

    function narrow(matches) {
        const isFound = (part) =>
            matches(groupName(grouping, part).toLowerCase(), searchText(part.row));
        const kept = matches ? sumGroups(parts.filter(isFound), grouping) : all;
        table.show(kept);
        return `${countOf(kept, all, grouping.noun)}: ${foundTime(addUp(kept))}`;
    }

    const choice = (by) => link(by !== chosen && ["groups", { by }], GROUPINGS[by].title);
    return el(
        "div.stack",
        null,
        known.length > 1 && el("nav.choices", { "aria-label": "Group by" }, known.map(choice)),
        filterBar({ label: "Search groups and kernels", narrow }).node,
        table.node
    );
}

function groupsView(profile) {
    const build = () => groupsPanel(profile);
    const tells = profile.overview.category.length || profile.origins;
    return profile.gpuRows.length && tells && { id: "groups", title: "Groups", build };
}
