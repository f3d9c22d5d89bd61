// The controls that narrow a view.
/* global address, count, counted, el */
/* exported countOf, filterBar */
"use strict";

// A test for lower-case texts: each word must be in one of them, and a word led by "-" in none.
// Null for no words.
function searchTest(typed) {
    const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = words.filter((word) => !/^-./.test(word));
    const unwanted = words.filter((word) => /^-./.test(word)).map((word) => word.slice(1));
    const matches = (...texts) => {
        const has = (word) => texts.some((text) => text.includes(word));
        return wanted.every(has) && !unwanted.some(has);
    };
    return words.length ? matches : null;
}

function searchBox(label, onChange) {
    return el("input", {
        type: "search",
        value: address.choices.get("q"),
        placeholder: `${label}  ( / )`,
        "aria-label": label,
        spellcheck: "false",
        autocomplete: "off",
        oninput: (event) => {
            address.set("q", [event.target.value], true);
            onChange();
        },
        onchange: address.endTyping,
    });
}

function menuBox({ label, all, field, options }, onChange) {
    const chosen = address.choices.get(field);
    const onchange = (event) => {
        address.set(field, [event.target.value]);
        onChange();
    };
    return el(
        "select",
        { "aria-label": label, autocomplete: "off", onchange },
        [[all, ""], ...options].map(([text, value]) =>
            el("option", { value, selected: String(value) === chosen }, text)
        )
    );
}

// "3 of 20 kernels"
function countOf(kept, all, noun) {
    return (
        (kept.length < all.length ? `${count(kept.length)} of ` : "") + counted(all.length, noun)
    );
}

// A search box, and a `menu` of {label, all, field, options}, where an option is [text, value].
// `narrow(matches, isChosen)` applies them and returns what to say of the result. `matches` is null
// with no search, and `isChosen(row)` tests the menu's field.
function filterBar({ label, menu, narrow }) {
    const status = el("span.status", { role: "status" });
    const search = searchBox(label, refresh);
    const select = Boolean(menu) && menu.options.length > 1 && menuBox(menu, refresh);
    const hint = el("span.hint", null, "Every word must match; -word must not.");

    function refresh() {
        const value = select && select.value;
        const isChosen = (row) => !value || String(row[menu.field]) === value;
        status.replaceChildren(el("span", null, narrow(searchTest(search.value), isChosen)));
    }

    refresh();
    return { node: el("div.toolbar", null, search, select, hint, status), refresh };
}
