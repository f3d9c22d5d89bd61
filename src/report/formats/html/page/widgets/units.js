// Numbers as people read them. An unknown value is a dash.
/* exported UNKNOWN, count, counted, duration, estimate, figure, largest, meanCount, percent */
/* exported scaled, signed, size, sum */
"use strict";

const UNKNOWN = "–";
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", {
    minimumSignificantDigits: 3,
    maximumSignificantDigits: 3,
});

const known =
    (format) =>
    (value, ...rest) =>
        Number.isFinite(value) ? format(value, ...rest) : UNKNOWN;

const count = known(WHOLE.format);
const plural = (noun) => `${noun.replace(/y$/, "ie")}s`;
const counted = (number, noun) => `${count(number)} ${number === 1 ? noun : plural(noun)}`;
const figure = known((value) => (Math.abs(value) >= 100 ? WHOLE : THREE_DIGITS).format(value));
const meanCount = known((value) =>
    (Math.abs(value - Math.round(value)) <= 0.001 * value ? count : figure)(value)
);

// The value in the first of the units, each `step` times the last, that keeps it under `step`.
function inUnits(value, units, step) {
    let index = 0;
    for (; index < units.length - 1 && Math.abs(value) >= step - 0.5; index++) value /= step;
    return `${index ? figure(value) : count(value)}\u00a0${units[index]}`.trim();
}

const duration = known((ns) => inUnits(ns, ["ns", "µs", "ms", "s"], 1000));
const estimate = known(
    (ns, isEstimated, format = duration) => (isEstimated ? "≈\u00a0" : "") + format(ns)
);
const size = known((bytes) => inUnits(bytes, ["B", "KiB", "MiB", "GiB", "TiB"], 1024));
const scaled = known((value) => inUnits(value, ["", "k", "M", "G", "T", "P"], 1000));

const percent = known((fraction) =>
    fraction > 0 && fraction < 0.0005 ? "<0.1%" : `${(100 * fraction).toFixed(1)}%`
);

const signed = known(
    (value, format) =>
        (value > 0 ? "+" : value < 0 ? "−" : "") + format(Math.abs(value)).replace("<0.1", "0.0")
);

const sum = (items, value) => items.reduce((total, item) => total + (value(item) || 0), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item) || 0), 0);
