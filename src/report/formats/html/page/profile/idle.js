// When the GPU had nothing to do: why, and where the program was.
/* global DataTable, countOf, duration, el, filterBar, named, numberColumn, percent */
/* global shareColumn, sum */
/* exported IDLE_REASONS, idleView */
"use strict";

const IDLE_REASONS = {
    host: "The host was loading data, computing or sleeping.",
    launch: "Kernels ended sooner than the host could launch the next.",
    sync: "The program had waited for the GPU, and the queue had to fill again.",
    driver: "The host was in an allocation, a module load or a compile.",
    gaps: "The GPU's own time between commands that were already queued.",
    display: "The host was acquiring or presenting an image, as under vsync.",
    ktrace: "ktrace's own timers and hooks held it up.",
};

function idlePanel({ activity, overview, steps }) {
    const rows = activity.idle.map((idle, key) => ({
        ...idle,
        key,
        reason: overview.idle_reasons[key],
        share: idle.total_ns / activity.wall_ns,
    }));
    const perStep = (row) => row.share * steps.wall_ns;
    const place = ({ where, call }) => named(where || "<no place>", where, call);
    const table = new DataTable({
        label: "Idle",
        columns: [
            { title: "Place", kind: "name", value: (row) => row.where, cell: place },
            { title: "Cause", kind: "text", value: (row) => row.reason, cell: (row) => row.reason },
            shareColumn(rows, (row) => row.share, { help: "of the wall time after start-up" }),
            steps && numberColumn("Per step", perStep, duration),
            numberColumn("Total", (row) => row.total_ns, duration, { needs: steps && "medium" }),
        ],
        sortBy: "Total",
    });

    function narrow(matches, isChosen) {
        const text = ({ where, call, reason }) => [where, call, reason].join("\n").toLowerCase();
        const kept = rows.filter((row) => isChosen(row) && (!matches || matches(text(row))));
        const time = steps
            ? `${duration(sum(kept, perStep))} per step`
            : duration(sum(kept, (row) => row.total_ns));
        const share = percent(sum(kept, (row) => row.share));
        table.show(kept);
        return `${countOf(kept, rows, "place")}: ${time}, ${share} of the wall time`;
    }

    const reasons = [...new Set(overview.idle_reasons)];
    const options = reasons.map((reason) => [reason, reason]);
    const menu = { label: "Cause", all: "All causes", field: "reason", options };
    const meaning = (reason) => [el("dt", null, reason), el("dd", null, IDLE_REASONS[reason])];
    return el(
        "div.stack",
        null,
        filterBar({ label: "Search places", menu, narrow }).node,
        table.node,
        el("section", null, el("dl.notes", null, reasons.map(meaning)))
    );
}

function idleView(profile) {
    const build = () => idlePanel(profile);
    return profile.activity && profile.activity.idle.length && { id: "idle", title: "Idle", build };
}
