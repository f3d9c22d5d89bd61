// A fault or a hang of the GPU, and the launches that were in flight.
/* global banner, count, counted, duration, el, link, named, rowTarget */
/* exported failureBanner */
"use strict";

const SUSPECTS_IN_VIEW = 5;

function suspectEntry(rows, { name, where, launches, process, processes }) {
    const row = rows.find((candidate) => candidate.name === name);
    return el(
        "li",
        null,
        link(row && rowTarget(row), named(row ? row.shortName : name, name)),
        where && [" at ", el("span.mono", null, where)],
        launches !== 1 && ` (${count(launches)} launches)`,
        process && `, in ${process}${processes > 1 ? ` and ${count(processes - 1)} more` : ""}`
    );
}

function failureBanner({ failure, rows }) {
    if (!failure) return null;
    const { kind, error, stalled_ns: stalledNs, suspects, launches_left_out: leftOut } = failure;
    const cause = error || (stalledNs && `no progress for ${duration(stalledNs)}`);
    const lead = !suspects.length
        ? "No launch that ktrace saw was in flight."
        : suspects.length === 1 && suspects[0].launches === 1
          ? "This launch was in flight:"
          : "These launches were in flight, oldest first:";
    const list = (some) =>
        el(
            "ul",
            null,
            some.map((suspect) => suspectEntry(rows, suspect))
        );
    const rest = suspects.slice(SUSPECTS_IN_VIEW);
    return banner(
        "bad",
        `GPU ${kind === "unknown" ? "failure" : kind}${cause ? `: ${cause}` : ""}.`,
        lead,
        list(suspects.slice(0, SUSPECTS_IN_VIEW)),
        rest.length > 0 &&
            el(
                "details",
                null,
                el("summary", null, counted(rest.length, "more suspect")),
                list(rest)
            ),
        leftOut > 0 && el("p", null, `${count(leftOut)} more launches are not listed.`),
        !failure.marked &&
            suspects.length > 1 &&
            el("p", null, "Run it again with KTRACE_MARK=1 to narrow this down.")
    );
}
