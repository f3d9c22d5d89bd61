// A sortable table that draws its rows a page at a time, so that its cost does not grow with them.
/* global UNKNOWN, count, el */
/* exported DataTable, numberColumn */
"use strict";

// A right-aligned column of `value(row)`, shown by `format`.
function numberColumn(title, value, format, more) {
    return { title, value, cell: (row) => format(value(row)), ...more };
}

// A column is {title, value(row), cell(row), help, kind, needs}. `kind` is "name", "text", "bar"
// or, by default, "number". `needs` is "medium" or "large": narrower screens leave it out.
// With `detail(row)`, the first cell is a button that opens that element under the row.
class DataTable {
    constructor({ label, columns, rows, sortBy, detail, page = 100 }) {
        Object.assign(this, { columns: columns.filter(Boolean), rows, detail, page });
        this.opened = new Map();
        this.keeps = () => true;
        this.headers = this.columns.map((column) => this.header(column));
        this.body = el("tbody", { onkeydown: (event) => this.moveFocus(event) });
        this.more = el("button.more", { onclick: () => this.showMore() });
        this.empty = el("p.empty", null, "Nothing matches.");
        const head = el("thead", null, el("tr", null, this.headers));
        const table = el("table", { "aria-label": label }, head, this.body);
        this.node = el("div.table", null, table, this.more, this.empty);
        this.sort(this.columns.find((column) => column.title === sortBy) || this.columns[0]);
    }

    static classes({ kind = "number", needs }) {
        return needs ? `${kind}.needs-${needs}` : kind;
    }

    header(column) {
        const button = el("button", { onclick: () => this.sort(column) }, column.title);
        return el(`th.${DataTable.classes(column)}`, { scope: "col", title: column.help }, button);
    }

    // Text starts from A and numbers from the largest. Unknown values come last either way.
    sort(column) {
        const isText = column.kind === "name" || column.kind === "text";
        this.ascending = column === this.sorted ? !this.ascending : isText;
        this.sorted = column;
        const direction = this.ascending ? 1 : -1;
        const isUnknown = (key) => key === null || key === undefined || Number.isNaN(key);
        const compare = (a, b) =>
            isUnknown(a) || isUnknown(b)
                ? isUnknown(a) - isUnknown(b)
                : direction * (a < b ? -1 : a > b ? 1 : 0);
        const keyOf = (value) => (typeof value === "string" ? value.toLowerCase() : value);
        this.order = this.rows
            .map((row) => ({ row, key: keyOf(column.value(row)) }))
            .sort((a, b) => compare(a.key, b.key))
            .map(({ row }) => row);
        this.headers.forEach((header) => header.removeAttribute("aria-sort"));
        const header = this.headers[this.columns.indexOf(column)];
        header.setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
        this.filter(this.keeps);
    }

    // Returns the rows that are kept.
    filter(keeps) {
        this.keeps = keeps;
        this.kept = this.order.filter(keeps);
        this.buttons = [];
        this.drawn = 0;
        this.body.replaceChildren();
        this.empty.hidden = this.kept.length > 0;
        this.draw(this.page);
        return this.kept;
    }

    draw(rowCount) {
        for (const row of this.kept.slice(this.drawn, this.drawn + rowCount)) {
            this.body.append(this.line(row));
            if (this.opened.has(row)) this.body.append(this.opened.get(row));
            this.drawn++;
        }
        const left = this.kept.length - this.drawn;
        this.more.hidden = !left;
        this.more.textContent = `Show more (${count(left)} left)`;
    }

    showMore() {
        const first = this.drawn;
        this.draw(Math.max(this.drawn, 20));
        if (this.detail) this.buttons[first].focus();
    }

    line(row) {
        const contents = this.columns.map((column) => column.cell(row));
        if (this.detail) contents[0] = this.opener(row, contents[0]);
        const cells = contents.map((content, index) => {
            const quiet = content === UNKNOWN ? ".quiet" : "";
            return el(`td.${DataTable.classes(this.columns[index])}${quiet}`, null, content);
        });
        if (!this.detail) return el("tr", null, cells);
        return el("tr.opens", { onclick: () => this.toggle(row) }, cells);
    }

    // The rows are one stop for the Tab key, and the arrow keys move between them.
    opener(row, content) {
        const button = el(
            "button.opener",
            {
                "aria-expanded": String(this.opened.has(row)),
                tabindex: this.buttons.length ? -1 : 0,
                onfocus: () =>
                    this.buttons.forEach((other) => (other.tabIndex = other === button ? 0 : -1)),
            },
            content
        );
        this.buttons.push(button);
        return button;
    }

    toggle(row) {
        const button = this.buttons[this.kept.indexOf(row)];
        if (this.opened.has(row)) {
            this.opened.get(row).remove();
            this.opened.delete(row);
        } else {
            const cell = el("td", { colspan: this.columns.length }, this.detail(row));
            this.opened.set(row, el("tr.detail", null, cell));
            button.closest("tr").after(this.opened.get(row));
        }
        button.setAttribute("aria-expanded", this.opened.has(row));
    }

    moveFocus(event) {
        const from = this.buttons.indexOf(event.target);
        const to = { ArrowDown: from + 1, ArrowUp: from - 1, Home: 0, End: this.drawn - 1 }[
            event.key
        ];
        if (from < 0 || to === undefined) return;
        event.preventDefault();
        if (to === this.drawn) this.draw(this.page);
        if (this.buttons[to]) this.buttons[to].focus();
    }
}
