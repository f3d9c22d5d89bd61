// A sortable table that draws its rows a page at a time, so that its cost does not grow with them.
/* global UNKNOWN, address, count, el */
/* exported DataTable, numberColumn, tableOf */
"use strict";

// A right-aligned column of `value(row)`, shown by `format`.
function numberColumn(title, value, format, more) {
    return { title, value, cell: (row) => format(value(row)), ...more };
}

// A column is {title, value(row), cell(row), help, kind, needs}. `kind` is "name", "text", "bar"
// or, by default, "number". `needs` is "medium" or "large": on a narrower screen the figure moves
// into the opened row. `detail(row, prefix)` is what else opens there.
// The address knows a row by its `key`. `prefix` tells the table's choices from its neighbours'.
class DataTable {
    constructor({ label, prefix = "", columns, sortBy, detail, page = 100 }) {
        Object.assign(this, { prefix, columns: columns.filter(Boolean), detail, page });
        this.opens = Boolean(detail) || this.columns.some((column) => column.needs);
        this.opened = new Set(address.choices.getAll(`${prefix}open`));
        this.headers = this.columns.map((column) => this.header(column));
        this.body = el("tbody", { onkeydown: (event) => this.moveFocus(event) });
        this.more = el("button.more", { onclick: () => this.showMore() });
        this.empty = el("p.empty", null, "Nothing matches.");
        const head = el("thead", null, el("tr", null, this.headers));
        const table = el("table", { "aria-label": label }, head, this.body);
        this.node = el("div.table", null, this.legend(), table, this.more, this.empty);

        const titled = (title) => this.columns.find((column) => column.title === title);
        const chosen = address.choices.get(`${prefix}sort`) || "";
        const column = titled(chosen.replace(/^-/, ""));
        this.sorted = column || titled(sortBy) || this.columns[0];
        this.ascending = column ? !chosen.startsWith("-") : DataTable.isText(this.sorted);
    }

    static classes({ kind = "number", needs }) {
        return needs ? `${kind}.needs-${needs}` : kind;
    }

    static isText({ kind }) {
        return kind === "name" || kind === "text";
    }

    header(column) {
        const button = el("button", { onclick: () => this.sortBy(column) }, column.title);
        return el(`th.${DataTable.classes(column)}`, { scope: "col" }, button);
    }

    legend() {
        const entry = ({ title, help, needs }) =>
            el(needs ? `span.needs-${needs}` : "span", null, el("b", null, title), ` ${help}`);
        const entries = this.columns.filter(({ help }) => help).map(entry);
        return entries.length > 0 && el("p.legend", null, entries);
    }

    // Text starts from A and numbers from the largest.
    sortBy(column) {
        this.ascending = column === this.sorted ? !this.ascending : DataTable.isText(column);
        this.sorted = column;
        address.set(`${this.prefix}sort`, [`${this.ascending ? "" : "-"}${column.title}`]);
        this.show(this.rows);
    }

    // Unknown values come last in either order.
    show(rows) {
        const direction = this.ascending ? 1 : -1;
        const isUnknown = (value) => value === null || value === undefined || Number.isNaN(value);
        const compare = (a, b) =>
            isUnknown(a) || isUnknown(b)
                ? isUnknown(a) - isUnknown(b)
                : direction * (a < b ? -1 : a > b ? 1 : 0);
        const caseless = (value) => (typeof value === "string" ? value.toLowerCase() : value);
        this.rows = rows;
        this.order = rows
            .map((row) => ({ row, value: caseless(this.sorted.value(row)) }))
            .sort((a, b) => compare(a.value, b.value))
            .map(({ row }) => row);
        this.headers.forEach((header) => header.removeAttribute("aria-sort"));
        const header = this.headers[this.columns.indexOf(this.sorted)];
        header.setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
        this.empty.hidden = rows.length > 0;
        this.draw(this.page);
    }

    isOpen(row) {
        return this.opens && this.opened.has(String(row.key));
    }

    // An opened row is drawn however far down it is, since a link may lead to it.
    draw(limit) {
        const rows = this.order.filter((row, index) => index < limit || this.isOpen(row));
        const lines = document.createDocumentFragment();
        this.limit = limit;
        this.buttons = [];
        for (const row of rows) {
            lines.append(this.line(row));
            if (this.isOpen(row)) lines.append(this.opening(row));
        }
        this.body.replaceChildren(lines);
        this.more.hidden = rows.length === this.order.length;
        this.more.textContent = `Show more (${count(this.order.length - rows.length)} left)`;
    }

    showMore() {
        const first = this.limit;
        this.draw(first + Math.max(first, 20));
        if (this.opens) this.buttons[first].focus();
    }

    line(row) {
        const contents = this.columns.map((column) => column.cell(row));
        if (this.opens) contents[0] = this.opener(row, contents[0]);
        const cells = contents.map((content, index) => {
            const quiet = content === UNKNOWN ? ".quiet" : "";
            return el(`td.${DataTable.classes(this.columns[index])}${quiet}`, null, content);
        });
        if (!this.opens) return el("tr", null, cells);
        return el("tr.opens", { onclick: (event) => this.toggle(row, event.currentTarget) }, cells);
    }

    // The rows are one stop for the Tab key, and the arrow keys move between them.
    opener(row, content) {
        const button = el(
            "button.opener",
            {
                "aria-expanded": String(this.isOpen(row)),
                tabindex: this.buttons.length ? -1 : 0,
                onfocus: () =>
                    this.buttons.forEach((other) => (other.tabIndex = other === button ? 0 : -1)),
            },
            content
        );
        this.buttons.push(button);
        return button;
    }

    // With nothing else to open, it holds its figures at any width.
    opening(row) {
        const moved = ({ title, cell, help, needs }) =>
            el(
                this.detail ? `div.lacks-${needs}` : "div",
                null,
                el("dt", null, title),
                el("dd", null, cell(row)),
                help && el("dd.hint", null, help)
            );
        const cell = el(
            "td",
            { colspan: this.columns.length },
            el("dl.facts.moved", null, this.columns.filter(({ needs }) => needs).map(moved)),
            this.detail && this.detail(row, `${this.prefix}${row.key}.`)
        );
        return el("tr.detail", null, cell);
    }

    toggle(row, line) {
        if (this.opened.delete(String(row.key))) {
            line.nextSibling.remove();
        } else {
            this.opened.add(String(row.key));
            line.after(this.opening(row));
        }
        line.querySelector(".opener").setAttribute("aria-expanded", this.isOpen(row));
        address.set(`${this.prefix}open`, [...this.opened]);
    }

    moveFocus(event) {
        const from = this.buttons.indexOf(event.target);
        const last = this.buttons.length - 1;
        const to = { ArrowDown: from + 1, ArrowUp: from - 1, Home: 0, End: last }[event.key];
        if (from < 0 || to === undefined) return;
        event.preventDefault();
        if (to >= this.limit && !this.more.hidden) this.draw(this.limit + this.page);
        if (this.buttons[to]) this.buttons[to].focus();
    }
}

// The element of a table whose rows never change.
function tableOf(rows, options) {
    const table = new DataTable(options);
    table.show(rows.map((row, key) => ({ ...row, key })));
    return table.node;
}
