// The controls that narrow a table.
/* global count, counted, el */
/* exported filterBar, searchBox */
"use strict";

// A menu of [label, value].
function choice(label, options, onChange) {
    return el(
        "select",
        {
            "aria-label": label,
            onchange: (event) => onChange(options[event.target.selectedIndex][1]),
        },
        options.map(([text]) => el("option", null, text))
    );
}

// Calls back with a test for lower-case text: it must hold every word, and no word led by "-".
// An empty box gives null.
function searchBox(label, onChange) {
    const oninput = (event) => {
        const words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
        const fits = (text, word) =>
            /^-./.test(word) ? !text.includes(word.slice(1)) : text.includes(word);
        onChange(words.length ? (text) => words.every((word) => fits(text, word)) : null);
    };
    return el("input", {
        type: "search",
        placeholder: `${label}  ( / )`,
        title: "Every word must match. A word led by a minus sign must not.",
        "aria-label": label,
        spellcheck: "false",
        oninput,
    });
}

// A search box over `text(row)`, and a count of what it keeps, which `addUp(rows)` may add to.
// `menu` is {label, all, field, options}: it keeps the rows with one value in that field.
function filterBar(table, { label, text, menu, noun, addUp }) {
    const all = counted(table.rows.length, noun);
    const status = el("span.status", { role: "status" }, all);
    const wanted = { matches: null, value: null };

    function narrow(change) {
        const { matches, value } = Object.assign(wanted, change);
        const kept = table.filter(
            (row) =>
                (value === null || row[menu.field] === value) && (!matches || matches(text(row)))
        );
        const part = `${count(kept.length)} of ${all}${addUp ? `: ${addUp(kept)}` : ""}`;
        status.textContent = kept.length < table.rows.length ? part : all;
    }

    const hasChoice = Boolean(menu) && menu.options.length > 1;
    return el(
        "div.toolbar",
        null,
        searchBox(label, (matches) => narrow({ matches })),
        hasChoice &&
            choice(menu.label, [[menu.all, null], ...menu.options], (value) => narrow({ value })),
        status
    );
}
