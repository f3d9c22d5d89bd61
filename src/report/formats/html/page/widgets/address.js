// What the reader has chosen lives in the address, as "#kernels?q=gemm&open=3", so that a reload, a
// link and Back all bring it back. A view reads it when it is built, and writes each change.
/* global el */
/* exported address, link */
"use strict";

const address = {
    view: "",
    choices: new URLSearchParams(),

    read() {
        const [, view, query] = location.hash.match(/^#?([^?]*)(.*)/);
        this.view = view;
        this.choices = new URLSearchParams(query);
    },

    // A search is one step of the history, however many keys it took.
    write(isTyping = false) {
        const url = new URL(location);
        url.hash = fragment(this.view, this.choices);
        if (url.href === location.href) return;
        const goesOn = isTyping && history.state === "typing";
        history[goesOn ? "replaceState" : "pushState"](isTyping ? "typing" : null, "", url);
    },

    set(name, values, isTyping) {
        this.choices.delete(name);
        values.filter(Boolean).forEach((value) => this.choices.append(name, value));
        this.write(isTyping);
    },

    endTyping() {
        history.replaceState(null, "");
    },
};

function fragment(view, choices) {
    const query = String(new URLSearchParams(choices));
    return query ? `#${view}?${query}` : `#${view}`;
}

// `target` is [view, choices].
function link(target, ...content) {
    return target ? el("a", { href: fragment(...target) }, content) : el("span", null, content);
}
