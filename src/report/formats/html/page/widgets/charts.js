// Chart.js in the page's colours. A chart is drawn while its element is on screen.
/* global Chart, el */
/* exported chart, colour, decadeTicks, markers, redrawCharts */
"use strict";

const drawnCharts = new Map();

function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function drawChart(canvas, configure) {
    Object.assign(Chart.defaults, {
        animation: false,
        maintainAspectRatio: false,
        color: colour("quiet"),
        borderColor: colour("line"),
    });
    Chart.defaults.scale.grid.color = Chart.defaults.scale.grid.borderColor = colour("line");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.plugins.legend.display = false;
    Chart.defaults.plugins.tooltip.displayColors = false;
    drawnCharts.set(canvas, { configure, drawn: new Chart(canvas, configure()) });
}

// `configure()` gives a Chart.js configuration. It is called again when the theme changes.
function chart(description, configure) {
    const canvas = el("canvas", { role: "img", "aria-label": description });
    const box = el("div.chart", null, canvas);
    new ResizeObserver(() => {
        if (box.offsetWidth && !drawnCharts.has(canvas)) drawChart(canvas, configure);
        if (!box.isConnected && drawnCharts.has(canvas)) {
            drawnCharts.get(canvas).drawn.destroy();
            drawnCharts.delete(canvas);
        }
    }).observe(box);
    return box;
}

function redrawCharts() {
    for (const [canvas, { configure, drawn }] of [...drawnCharts]) {
        drawn.destroy();
        drawChart(canvas, configure);
    }
}

// A plugin that draws a labelled upright line at each [label, x]. Labels never overlap.
function markers(marks) {
    const afterDatasetsDraw = ({ ctx, chartArea, scales }) => {
        let taken = -Infinity;
        ctx.save();
        ctx.strokeStyle = ctx.fillStyle = colour("text");
        ctx.textAlign = "center";
        ctx.setLineDash([3, 3]);
        for (const [label, value] of marks) {
            const x = scales.x.getPixelForValue(value);
            const reach = ctx.measureText(label).width / 2 + 3;
            if (x - reach < taken) continue;
            taken = x + reach;
            ctx.stroke(new Path2D(`M${x} ${chartArea.top}V${chartArea.bottom}`));
            ctx.fillText(label, x, chartArea.top - 5);
        }
        ctx.restore();
    };
    return { id: "markers", afterDatasetsDraw };
}

// For a logarithmic axis: ticks at 1, 2 and 5 of each decade, or at 1 alone over a wide range.
function decadeTicks(axis) {
    const steps = axis.max / axis.min > 1000 ? [1] : [1, 2, 5];
    axis.ticks = [];
    for (let power = Math.floor(Math.log10(axis.min)); 10 ** power <= axis.max; power++) {
        const values = steps.map((step) => step * 10 ** power);
        const inside = values.filter((value) => value >= axis.min && value <= axis.max);
        axis.ticks.push(...inside.map((value) => ({ value })));
    }
}
