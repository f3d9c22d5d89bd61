// A flame graph, root on top. A node is {name, total, calls, parent, children, estimated, kernel}.
/* global counted, el, estimate, percent */
/* exported FlameGraph */
"use strict";

const FLAME_ROW_PX = 24;
// Of the graph's width. Narrower nodes are drawn once a zoom makes them wide enough.
const FLAME_NARROWEST = 0.001;

// A warm colour that stays with the name.
function hueOf(name) {
    let hash = 0;
    for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 1000003;
    return 8 + (hash % 42);
}

class FlameGraph {
    constructor(root) {
        this.root = root;
        this.matches = null;
        this.graph = el("div.flame", {
            role: "group",
            "aria-label": "Flame graph",
            onkeydown: (event) => this.onKey(event),
        });
        this.status = el("p.flame-status");
        this.node = el("div", null, this.graph, this.status);
        this.zoom(root);
    }

    zoom(top) {
        const hadFocus = this.graph.contains(document.activeElement);
        const path = [];
        for (let node = top.parent; node; node = node.parent) path.unshift(node);
        this.top = top;
        this.boxes = new Map();
        this.levels = [];
        path.forEach((node, depth) => this.place(node, depth, 0, 1).classList.add("above"));
        for (const pending = [[top, path.length, 0]]; pending.length;) {
            const [node, depth, left] = pending.shift();
            this.place(node, depth, left, node.total / top.total);
            let start = left;
            for (const child of node.children) {
                const width = child.total / top.total;
                if (width >= FLAME_NARROWEST) pending.push([child, depth + 1, start]);
                start += width;
            }
        }
        this.graph.style.height = `${this.levels.length * FLAME_ROW_PX}px`;
        this.graph.replaceChildren(...[...this.boxes.values()].map(({ button }) => button));
        this.highlight(this.matches);
        this.select(top);
        if (hadFocus) this.boxes.get(top).button.focus();
    }

    place(node, depth, left, width) {
        const button = el(
            node.kernel ? "button.kernel" : "button",
            {
                tabindex: -1,
                "aria-label": `${node.name}, ${this.measure(node)}`,
                style: {
                    left: `${100 * left}%`,
                    width: `${100 * width}%`,
                    top: `${depth * FLAME_ROW_PX}px`,
                },
                onclick: () => this.zoom(node),
                onfocus: () => this.select(node),
                onmouseenter: () => this.describe(node),
            },
            width > 0.015 && node.name
        );
        if (node.kernel) button.style.setProperty("--hue", hueOf(node.name));
        this.boxes.set(node, { button, depth });
        (this.levels[depth] = this.levels[depth] || []).push(node);
        return button;
    }

    measure(node) {
        const share = percent(node.total / this.root.total);
        const total = estimate(node.total, node.estimated);
        return `${total} · ${share} of all · ${counted(node.calls, "call")}`;
    }

    describe(node) {
        this.status.replaceChildren(el("span.mono", null, node.name), this.measure(node));
    }

    select(node) {
        if (this.boxes.has(this.selected)) this.boxes.get(this.selected).button.tabIndex = -1;
        this.selected = node;
        this.boxes.get(node).button.tabIndex = 0;
        this.describe(node);
    }

    // Dims the nodes that fail the test; null dims none. Returns the time under those that pass.
    highlight(matches) {
        const passes = (node) =>
            !matches ||
            matches(
                node.kernel
                    ? `${node.name}\n${node.kernel.name}`.toLowerCase()
                    : node.name.toLowerCase()
            );
        this.matches = matches;
        for (const [node, { button }] of this.boxes)
            button.classList.toggle("unmatched", !passes(node));
        let found = 0;
        for (const pending = [...this.root.children]; pending.length;) {
            const node = pending.pop();
            if (passes(node)) found += node.total;
            else node.children.forEach((child) => pending.push(child));
        }
        return found;
    }

    onKey(event) {
        const node = this.selected;
        const level = this.levels[this.boxes.get(node).depth];
        const moves = {
            ArrowLeft: level[level.indexOf(node) - 1],
            ArrowRight: level[level.indexOf(node) + 1],
            ArrowUp: node.parent,
            ArrowDown: node.children.find((child) => this.boxes.has(child)),
        };
        if (event.key === "Escape") this.zoom(this.root);
        if (!(event.key in moves) || event.altKey) return;
        event.preventDefault();
        if (moves[event.key]) this.boxes.get(moves[event.key]).button.focus();
    }
}
