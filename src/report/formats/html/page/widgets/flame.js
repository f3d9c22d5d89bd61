// A flame graph, root on top. A node is {key, name, parent, children, total_ns, found_ns, isLeaf,
// isOwn}. `found_ns` is the part of its time that a search found. `isOwn` marks the user's code.
/* global address, el */
/* exported FlameGraph */
"use strict";

const FLAME_ROW_PX = 24;
// A narrower box has no room for one letter and an ellipsis.
const FLAME_LABEL_PX = 24;
// Of the graph's width. Narrower nodes are drawn once a zoom makes them wide enough.
const FLAME_NARROWEST = 0.001;

// A warm colour that stays with the name.
function hueOf(name) {
    let hash = 0;
    for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 1000003;
    return 8 + (hash % 42);
}

// The first of the nodes is the root. `measure(node)` gives a node's figures as text.
class FlameGraph {
    constructor(nodes, { measure, onZoom }) {
        Object.assign(this, { root: nodes[0], measure, onZoom, isSearched: false });
        this.graph = el("div.flame", {
            role: "group",
            "aria-label": "Flame graph",
            onkeydown: (event) => this.onKey(event),
        });
        this.status = el("p.flame-status");
        this.zoomOut = el("button.button", { onclick: () => this.zoom(this.root) }, "Zoom out");
        const hint = "Click or Enter zooms in, Escape zooms out, and the arrow keys move.";
        const bar = el("div.flame-bar", null, this.status, this.zoomOut);
        this.node = el("div", null, el("p.flame-hint.hint", null, hint), this.graph, bar);

        const chosen = address.choices.get("zoom");
        this.draw(nodes.find((node) => node.key === chosen && node.total_ns > 0) || this.root);
    }

    zoom(top) {
        const hadFocus = this.node.contains(document.activeElement);
        this.draw(top);
        if (hadFocus) this.boxes.get(top).button.focus({ preventScroll: true });
        address.set("zoom", [top !== this.root && top.key]);
        this.onZoom();
    }

    draw(top) {
        const path = [];
        for (let node = top.parent; node; node = node.parent) path.unshift(node);
        this.top = top;
        this.boxes = new Map();
        this.levels = [];
        path.forEach((node, depth) => this.place(node, depth, 0, 1).classList.add("above"));
        for (const pending = [[top, path.length, 0]]; pending.length;) {
            const [node, depth, left] = pending.shift();
            this.place(node, depth, left, node.total_ns / top.total_ns);
            let start = left;
            for (const child of node.children) {
                const width = child.total_ns / top.total_ns;
                if (width >= FLAME_NARROWEST) pending.push([child, depth + 1, start]);
                start += width || 0;
            }
        }
        this.graph.style.height = `${this.levels.length * FLAME_ROW_PX}px`;
        this.graph.replaceChildren(...[...this.boxes.values()].map(({ button }) => button));
        this.zoomOut.hidden = top === this.root;
        this.highlight(this.isSearched);
        this.select(top);
    }

    place(node, depth, left, width) {
        const button = el(
            node.isLeaf ? "button.kernel" : node.isOwn ? "button.own" : "button",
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
            width * innerWidth > FLAME_LABEL_PX && node.name
        );
        if (node.isLeaf) button.style.setProperty("--hue", hueOf(node.name));
        this.boxes.set(node, { button, depth });
        (this.levels[depth] = this.levels[depth] || []).push(node);
        return button;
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

    // Dims the boxes that hold nothing found, and underlines the part of the others that was.
    highlight(isSearched) {
        this.isSearched = isSearched;
        for (const [node, { button }] of this.boxes) {
            const found = isSearched && node.found_ns > 0 ? node.found_ns / node.total_ns : 0;
            button.classList.toggle("unmatched", isSearched && !found);
            button.style.setProperty("--found", found ? `max(${100 * found}%, 2px)` : "0px");
        }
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
