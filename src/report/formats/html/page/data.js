// The report inside the page. Its rows' shapes come last, so the page starts without them.
/* exported readData, readShapes, readWholeProfile, whenLoaded */
"use strict";

let shapesOfRows = null;

function readJson(id) {
    return JSON.parse(document.getElementById(id).textContent);
}

function readData() {
    return readJson("data");
}

// Shapes can be read from then on.
function whenLoaded(act) {
    if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", act);
    else act();
}

function readShapes(key) {
    shapesOfRows = shapesOfRows || readJson("shapes");
    return shapesOfRows[key].shapes;
}

// As the JSON report has it, without what the views have added.
function readWholeProfile() {
    const { profile } = readData();
    const rows = [...profile.kernels, ...(profile.operations || [])];
    rows.forEach((row, key) => (row.shapes = readShapes(key)));
    return profile;
}
