// Builds elements. Strings become text nodes, so nothing from a report is ever parsed as markup.
/* global largest */
/* exported banner, barList, cards, el, facts, fullName, named, notesView, plainText, section */
/* exported shareBar */
"use strict";

// `spec` is a tag with its classes: "td.number.quiet". An attribute named on… is a listener.
// Attributes and children that are null, undefined or false are left out.
function el(spec, attributes, ...children) {
    const [tag, ...classes] = spec.split(".");
    const node = document.createElement(tag);
    const given = (value) => value !== null && value !== undefined && value !== false;
    node.classList.add(...classes);
    for (const [name, value] of Object.entries(attributes || {})) {
        if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
        else if (name === "style") Object.assign(node.style, value);
        else if (given(value)) node.setAttribute(name, plainText(String(value)));
    }
    for (const child of children.flat(Infinity).filter(given)) {
        node.append(typeof child === "string" ? plainText(child) : child);
    }
    return node;
}

// Shows what would otherwise be invisible, or would reorder the text around it.
function plainText(name) {
    return name.replace(
        /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
        (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`
    );
}

// A list of [label, value]. Pairs with no value are left out.
function facts(pairs) {
    const items = pairs
        .filter(([, value]) => value)
        .map(([label, value]) => el("div", null, el("dt", null, label), el("dd", null, value)));
    return items.length ? el("dl.facts", null, items) : null;
}

// Null when it would be empty.
function section(title, ...content) {
    return content.some(Boolean) ? el("section", null, el("h2", null, title), content) : null;
}

// A label beside a bar that fills `fraction` of its track.
function shareBar(fraction, label) {
    const width = `${100 * Math.min(fraction || 0, 1)}%`;
    return el(
        "span.share",
        null,
        el("span.track", null, el("span.fill", { style: { width } })),
        label && el("span.label", null, label)
    );
}

// A short list that fits any width. An entry is {label, size, figures, tone}, and the largest size
// fills its bar.
function barList(entries) {
    const most = largest(entries, ({ size }) => size);
    const line = ({ label, size, figures, tone }) =>
        el(
            "li",
            { class: tone },
            el("span.what", null, label),
            shareBar(size / most),
            figures.map((figure) => el("span.number", null, figure))
        );
    return el("ul.bars", null, entries.map(line));
}

// A name from the program, with short words about it. The tooltip holds the name in full.
function named(shortName, name, ...badges) {
    return el(
        "span.named",
        { title: name },
        el("span.mono", null, shortName),
        badges.filter(Boolean).map((badge) => el("span.badge", null, badge))
    );
}

function fullName(name, remark) {
    return el(
        "div.full-name.mono",
        null,
        el("p", null, name),
        remark && el("p.quiet", null, remark)
    );
}

// A row of key figures, each [label, value, remark].
function cards(items) {
    const card = ([label, value, remark]) =>
        el(
            "div",
            null,
            el("dt", null, label),
            el("dd.value", null, value),
            el("dd.quiet", null, remark)
        );
    return el("dl.cards", null, items.filter(Boolean).map(card));
}

// `tone` is "good", "warn" or "bad".
function banner(tone, lead, text, ...more) {
    const heading = el("p", null, el(`strong.${tone}`, null, lead), " ", text);
    return el(`div.banner.${tone}`, null, heading, more);
}

function notesView(notes) {
    const entry = ({ code, message }) => [el("dt.mono", null, code), el("dd", null, message)];
    const build = () => el("section", null, el("dl.notes", null, notes.map(entry)));
    return notes.length && { id: "notes", title: "Notes", badge: notes.length, build };
}
