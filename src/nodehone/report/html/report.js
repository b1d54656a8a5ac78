"use strict";
// Makes every table sortable and filterable. Without scripts the page still shows everything.

const MOST_CHOICES = 40;
const ROWS_FOR_MENUS = 13;
const collator = new Intl.Collator(undefined, { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The number with which a cell starts, as in "81.2 ± 0.4"; a date is not one.
function numberIn(text) {
  const found = text.replace("−", "-").match(/^[-+]?\d*\.?\d+(e[-+]?\d+)?(?![-\d])/);
  return found ? Number(found[0]) : NaN;
}

// Empty cells, and text among numbers, go last in both directions.
function order(first, second, numeric, direction) {
  const [a, b] = numeric ? [numberIn(first), numberIn(second)] : [NaN, NaN];
  if (!isNaN(a) && !isNaN(b)) return direction * (a - b);
  if (isNaN(a) !== isNaN(b)) return isNaN(a) ? 1 : -1;
  if (!first !== !second) return first ? -1 : 1;
  return direction * collator.compare(first, second);
}

function makeSortable(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = element("button", { type: "button" }, heading.textContent);
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      const numeric = rows.every((row) => !isNaN(Number(row.texts[column])))
        || !heading.classList.contains("text");
      rows.sort((a, b) => order(a.texts[column], b.texts[column], numeric, direction));
      const sorted = document.createDocumentFragment();
      rows.forEach((row) => sorted.append(row.element));
      table.tBodies[0].append(sorted);
    });
  });
}

// One menu for each column of names that repeat, such as the data set.
function menusFor(table, rows) {
  if (rows.length < ROWS_FOR_MENUS) return [];
  return [...table.tHead.querySelectorAll("th.text")].flatMap((heading, column) => {
    const values = [...new Set(rows.map((row) => row.texts[column]))];
    if (values.length < 2 || values.length > Math.min(MOST_CHOICES, rows.length / 2)) return [];
    const menu = element(
      "select",
      { ariaLabel: heading.textContent },
      new Option(`${heading.textContent}: all`),
      ...values.map((value) => new Option(value || "(empty)")),
    );
    const keeps = (row) => !menu.selectedIndex || row.texts[column] === values[menu.selectedIndex - 1];
    return [{ menu, keeps }];
  });
}

function makeFilterable(table, rows) {
  const search = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter rows" });
  const count = element("output", {});
  const menus = menusFor(table, rows);
  const controls = element("div", { className: "controls" }, search, ...menus.map((m) => m.menu), count);
  controls.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = row.texts.join("\t").toLowerCase();
      const kept = words.every((word) => text.includes(word)) && menus.every((m) => m.keeps(row));
      row.element.hidden = !kept;
    }
    const shown = rows.filter((row) => !row.element.hidden).length;
    count.value = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
  });
  table.parentElement.before(controls);
}

for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows].map((row) => ({
    element: row,
    texts: [...row.cells].map((cell) => cell.textContent),
  }));
  if (rows.length > 2) makeFilterable(table, rows);
  if (rows.length > 1) makeSortable(table, rows);
}
