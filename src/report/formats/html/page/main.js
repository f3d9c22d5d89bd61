// Starts the page: the theme, the heading, and the views of a profile or of a diff.
/* global diffPage, el, profilePage, redrawCharts, tabs */
"use strict";

function readData() {
    return JSON.parse(document.getElementById("data").textContent);
}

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

function saveJson() {
    const { profile, diff } = readData();
    const file = new Blob([JSON.stringify(profile || diff)], { type: "application/json" });
    const name = decodeURIComponent(location.pathname.split("/").pop()).replace(/\.html$/i, "");
    el("a", { href: URL.createObjectURL(file), download: `${name || "ktrace"}.json` }).click();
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
    const page = data.diff
        ? diffPage(data.diff, data.short_names)
        : profilePage(data.profile, data.short_names);
    const title = el("h1", null, el("span.quiet", null, "ktrace "), page.title);
    const heading = el(
        "header",
        null,
        title,
        el("button.button", { id: "save", onclick: saveJson }, "Save JSON"),
        themeButton(),
        el("p.quiet", null, page.subtitle)
    );
    document.title = title.textContent;
    document.body.append(heading, el("main", null, page.summary, tabs(page.views.filter(Boolean))));
    document.addEventListener("keydown", focusSearch);
}

showPage();
