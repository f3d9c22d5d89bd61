// The page's views, one at a time. The address names the view, so Back and links work.
/* global el */
/* exported tabs */
"use strict";

// A view is {id, title, badge, build()}. It is built when it is first shown.
function tabs(views) {
    const panels = views.map(({ id }) =>
        el("div.panel", { id: `${id}-panel`, role: "tabpanel", "aria-labelledby": `${id}-tab` })
    );
    const buttons = views.map(({ id, title, badge }) =>
        el(
            "button",
            {
                id: `${id}-tab`,
                role: "tab",
                "aria-controls": `${id}-panel`,
                onclick: () => open(id),
            },
            title,
            badge ? el("span.badge", null, badge) : null
        )
    );

    function show() {
        const shown = Math.max(
            0,
            views.findIndex(({ id }) => location.hash === `#${id}`)
        );
        views.forEach((_, index) => {
            panels[index].hidden = index !== shown;
            buttons[index].tabIndex = index === shown ? 0 : -1;
            buttons[index].setAttribute("aria-selected", index === shown);
        });
        if (!panels[shown].firstChild) panels[shown].append(views[shown].build());
    }

    function open(id) {
        location.hash = id;
        show();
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

    window.addEventListener("hashchange", show);
    show();
    return el("div", null, el("div.tabs", { role: "tablist", onkeydown }, buttons), panels);
}
