// The first screen: where a step's time goes, what to do about it, and a way to each figure's rows.
/* global GROUPINGS, IDLE_REASONS, addUp, barList, cards, count, counted, duration, el, estimate */
/* global isGrouped, link, meanCount, named, percent, rowTarget, section, sum */
/* exported overviewView */
"use strict";

const OVERVIEW_ROWS = { category: 10, line: 8, kernel: 8 };

function addedCard({ host, process }) {
    const share =
        host.added_ns < host.wall_ns &&
        `${percent(host.added_ns / host.wall_ns)} of the ${duration(host.wall_ns)} recorded`;
    const remark = [share, process.budget && `budget ${process.budget}`].filter(Boolean);
    return ["Added by ktrace", duration(host.added_ns), remark.join(", ")];
}

function startUp({ start_up_ns: ns }) {
    return ns > 0 && `after ${duration(ns)} of start-up`;
}

function stepCards({ steps, gpuRows, overview, ranks }) {
    const ofWall = steps.wall_ns > 0 && `${percent(steps.gpu_ns / steps.wall_ns)} of the wall time`;
    const gpuNs = gpuRows.length && !gpuRows.some((row) => row.timed) ? null : steps.gpu_ns;
    const covered = Math.min((steps.gpu_ns * steps.measured) / overview.work_ns, 1);
    const origin = [
        steps.derived ? "derived" : `${count(steps.measured)} measured`,
        covered > 0 && !overview.lacks_rows && `, with ${percent(covered)} of the GPU time`,
    ];
    return [
        steps.wall_ns > 0 && ["Wall time per step", duration(steps.wall_ns), startUp(overview)],
        ["GPU time per step", estimate(gpuNs, addUp(gpuRows).estimated), gpuNs && ofWall],
        [
            "Launches per step",
            meanCount(steps.launches),
            steps.waits > 0 && `waits for the GPU: ${meanCount(steps.waits)}`,
        ],
        [ranks.length > 1 ? "Steps, of all processes" : "Steps", count(steps.count), origin],
    ];
}

function runCards({ gpuRows, overview, ranks, filters }) {
    const kept = filters.length ? ", in the rows kept" : "";
    const { calls, estimated, total_ns: totalNs } = addUp(gpuRows);
    const timed = sum(gpuRows, (row) => row.timed + row.grouped);
    const marginNs = Math.sqrt(sum(gpuRows, (row) => row.margin_ns ** 2));
    return [
        [
            ranks.length ? "Wall time, added up" : "Wall time",
            duration(overview.wall_ns),
            startUp(overview),
        ],
        [`GPU time${kept}`, estimate(totalNs, estimated), estimated && `± ${duration(marginNs)}`],
        [
            `Calls${kept}`,
            count(calls),
            timed === calls ? "all timed" : `${percent(timed / calls)} timed`,
        ],
    ];
}

function keyFigures(profile) {
    const compileNs = sum(profile.gpuRows, (row) => row.compile_ns);
    return cards([
        ...(profile.steps ? stepCards(profile) : runCards(profile)),
        compileNs > 0 && ["Compiling", duration(compileNs), "in first calls, and kept apart"],
        addedCard(profile),
    ]);
}

// One bar for the step. `leadsTo(target)` is the target, if its view is there.
function timeSplit({ overview, steps, gpuRows }, leadsTo) {
    const { parts, overlap_ns: overlapNs, wall_ns: wallNs } = overview;
    const wholeNs = wallNs || sum(parts, ({ ns }) => ns);
    const tone = ({ name, reason }) => `.part.part-${reason || name.replace(/ /g, "-")}`;
    const title = ({ name, reason }) => (reason ? `${name}: ${reason}` : name);
    const target = ({ name, reason }) => leadsTo(reason ? ["idle", { reason }] : [name]);
    // Work that overlaps shares its stretch of the bar, so that idle time keeps its true width.
    const workNs = sum(parts, ({ ns, reason }) => !reason && ns);
    const drawnNs = ({ ns, reason }) => (reason ? ns : ns * Math.max(1 - overlapNs / workNs, 0));
    const segment = (part) =>
        el(`span${tone(part)}`, {
            title: title(part),
            style: { flexGrow: (100 * drawnNs(part)) / wholeNs },
        });
    const entry = (part) =>
        el(
            "li",
            null,
            el(`span.swatch${tone(part)}`),
            link(target(part), title(part)),
            el("b", null, duration(part.ns)),
            el("span.quiet", null, percent(part.ns / wholeNs))
        );
    const orError = gpuRows.some((row) => row.estimated) ? " or is sampling error" : "";
    const remarks = [
        !wallNs && "The wall time is not known, so this is the GPU's time alone.",
        overlapNs > 0 &&
            `${duration(overlapNs)} of this work ran beside other work${orError}, ` +
                "so the parts add up to more than the wall time.",
    ];
    return (
        parts.length > 0 &&
        section(
            steps ? "Where a step goes" : "Where the time goes",
            el("div.split", { "aria-hidden": "true" }, parts.map(segment)),
            el("ul.split-parts", null, parts.map(entry)),
            remarks.filter(Boolean).map((remark) => el("p.hint", null, remark))
        )
    );
}

function findingsSection({ findings, straggler }, leadsTo) {
    const entry = (message, target, label) =>
        el("li", null, message, " ", target && link(target, label));
    const finding = ({ cause, message }) =>
        cause in IDLE_REASONS
            ? entry(message, leadsTo(["idle", { reason: cause }]), "Show the idle time")
            : entry(
                  message,
                  leadsTo(["copies", cause === "pageable" ? { q: cause } : {}]),
                  "Show the copies"
              );
    const entries = [
        ...(straggler ? [entry(straggler.message, ["ranks"], "Show the ranks")] : []),
        ...findings.map(finding),
    ];
    return entries.length > 0 && section("Findings", el("ol.findings", null, entries));
}

// Rows are {label, ns, share, estimated}, the largest first.
function topSection(title, rows, most, all) {
    const shown = rows.filter(({ ns }) => ns > 0).slice(0, most);
    const entry = ({ label, ns, share, estimated }) => ({
        label,
        size: ns,
        figures: [estimate(ns, estimated), percent(share)],
    });
    const more = shown.length < rows.length && link(all, `Show all ${count(rows.length)}`);
    return (
        shown.length > 0 &&
        section(title, barList(shown.map(entry)), more && el("p.hint", null, more))
    );
}

function groupSection(profile, by) {
    const target = (open) => isGrouped(profile, by, open) && ["groups", { by, open }];
    const rows = profile.overview[by].map((group, index) => ({
        ...group,
        label: index < OVERVIEW_ROWS[by] && link(target(group.name), named(group.name, group.name)),
    }));
    const title = `GPU time${profile.steps ? " per step" : ""} by ${GROUPINGS[by].noun}`;
    return topSection(title, rows, OVERVIEW_ROWS[by], ["groups", { by }]);
}

function largestSection({ gpuRows, steps }) {
    const time = (row) => (steps ? row.ns_per_step : row.total_ns);
    const entry = (row) => ({
        label: link(
            rowTarget(row),
            named(row.shortName, row.name, row.includes_waiting && "includes waiting")
        ),
        ns: time(row),
        share: steps ? row.step_share : row.share,
        estimated: row.estimated,
    });
    const rows = [...gpuRows].sort((a, b) => time(b) - time(a)).slice(0, OVERVIEW_ROWS.kernel);
    const noun = rows.some((row) => row.isOperation) ? "kernels and operations" : "kernels";
    const title = `The largest ${noun}${steps ? ", per step" : ""}`;
    return topSection(title, rows.map(entry), OVERVIEW_ROWS.kernel);
}

// For a report with no GPU time to show. Its notes hold whatever is known of the cause.
function absence({ gpuRows, rows, notes, process, filters }) {
    if (filters.length && !rows.length)
        return section("The filter leaves no rows", el("p", null, filters.join(" ")));
    const reasons = notes.map(({ message }) => message);
    if (!process.finished) reasons.push("The program was still running when this was written.");
    if (!reasons.length && !rows.length)
        reasons.push(
            "ktrace saw no launch, dispatch or copy. If the program uses the GPU, " +
                "`ktrace doctor` checks whether ktrace can see it."
        );
    const title = gpuRows.length
        ? `None of the ${counted(addUp(gpuRows).calls, "call")} was timed`
        : `Nothing was recorded${rows.length ? " on a GPU" : ""}`;
    return section(
        title,
        reasons.map((reason) => el("p", null, reason)),
        rows.length > gpuRows.length && el("p", null, link(["cpu"], "Show the CPU tasks"))
    );
}

function overviewPanel(profile, views) {
    const leadsTo = (target) => views.some(({ id }) => id === target[0]) && target;
    if (!profile.gpuRows.length) return absence(profile);
    const lists = [
        groupSection(profile, "category"),
        groupSection(profile, "line"),
        largestSection(profile),
    ].filter(Boolean);
    return el(
        "div.stack",
        null,
        !profile.gpuRows.some((row) => row.timed) && absence(profile),
        keyFigures(profile),
        timeSplit(profile, leadsTo),
        findingsSection(profile, leadsTo),
        lists.length > 0 && el("div.columns", null, lists.slice(0, 2)),
        lists[2]
    );
}

// `views` are the page's others.
function overviewView(profile, views) {
    return { id: "overview", title: "Overview", build: () => overviewPanel(profile, views) };
}
