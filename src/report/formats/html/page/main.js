// Starts the page: the theme, the heading, and the views of a profile or of a diff.
/* global diffPage, el, profilePage, readData, redrawCharts, showTabs, whenLoaded */
"use strict";

function themeButton() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const { dataset } = document.documentElement;
    const button = el("button.button", {
        id: "theme",
        onclick: () => use(dataset.theme !== "dark"),
    });

    function use(dark) {
        dataset.theme = dark ? "dark" : "light";
        button.textContent = dark ? "Light" : "Dark";
        button.setAttribute("aria-label", `${button.textContent} theme`);
        redrawCharts();
    }

    system.addEventListener("change", () => use(system.matches));
    use(system.matches);
    return button;
}

function saveJson({ read, extension }) {
    const file = new Blob([JSON.stringify(read())], { type: "application/json" });
    const name = decodeURIComponent(location.pathname.split("/").pop()).replace(/\.html$/i, "");
    el("a", { href: URL.createObjectURL(file), download: (name || "ktrace") + extension }).click();
}

function focusSearch(event) {
    const search = document.querySelector(".panel:not([hidden]) input");
    if (event.key !== "/" || !search || event.target.matches("input")) return;
    event.preventDefault();
    search.select();
    search.focus();
}

function showPage() {
    const data = readData();
    const page = data.diff ? diffPage(data) : profilePage(data);
    const title = el("h1", null, el("span.quiet", null, "ktrace "), page.title);
    const heading = el(
        "header",
        null,
        title,
        el(
            "button.button",
            { id: "save", onclick: () => whenLoaded(() => saveJson(page.saved)) },
            page.saved.label
        ),
        themeButton(),
        el("p.quiet", null, page.subtitle)
    );
    document.title = title.textContent;
    const main = el("main", null, page.summary);
    document.body.append(heading, main);
    showTabs(main, page.views, page.legend);
    document.addEventListener("keydown", focusSearch);
}

showPage();
