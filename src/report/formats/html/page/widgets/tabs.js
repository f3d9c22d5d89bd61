// The page's views, one at a time.
/* global address, el */
/* exported showTabs */
"use strict";

// A view is {id, title, badge, build()}. It is built when it is first shown, and again when the
// address asks for other choices than it shows. `legend` stands above every view.
function showTabs(parent, views, legend) {
    const panels = views.map(({ id }) =>
        el("div.panel", { id: `${id}-panel`, role: "tabpanel", "aria-labelledby": `${id}-tab` })
    );
    const buttons = views.map(({ id, title, badge }, index) =>
        el(
            "button",
            {
                id: `${id}-tab`,
                role: "tab",
                "aria-controls": `${id}-panel`,
                onclick: () => open(index),
            },
            title,
            badge ? el("span.badge", null, badge) : null
        )
    );
    const choices = new Map(); // Those that each built view shows, by its id.

    function show(shown) {
        address.view = views[shown].id;
        views.forEach((_, index) => {
            panels[index].hidden = index !== shown;
            buttons[index].tabIndex = index === shown ? 0 : -1;
            buttons[index].setAttribute("aria-selected", index === shown);
        });
        const before = choices.get(address.view);
        choices.set(address.view, address.choices);
        if (before && String(before) === String(address.choices)) return;
        panels[shown].replaceChildren(views[shown].build());
        const opened = panels[shown].querySelector("[aria-expanded=true]");
        if (opened) opened.scrollIntoView({ block: "center" });
    }

    function open(index) {
        address.choices = choices.get(views[index].id) || new URLSearchParams();
        show(index);
        address.write();
    }

    function follow() {
        address.read();
        show(
            Math.max(
                views.findIndex(({ id }) => id === address.view),
                0
            )
        );
    }

    function onkeydown(event) {
        const from = buttons.indexOf(event.target);
        const to = { ArrowRight: from + 1, ArrowLeft: from - 1, Home: 0, End: -1 }[event.key];
        if (to === undefined || event.altKey) return;
        event.preventDefault();
        const button = buttons[(to + views.length) % views.length];
        button.focus();
        button.click();
    }

    const list = el("div.tabs", { role: "tablist", onkeydown }, buttons);
    parent.append(el("div", null, list, legend && el("p.marks", null, legend), panels));
    window.addEventListener("popstate", follow);
    follow();
}
