"use strict";
// Makes every table sortable and filterable. Without scripts the page still shows everything,
// but for the rows that a very long table keeps as data.

const MOST_CHOICES = 40;
const ROWS_FOR_MENUS = 13;
const collator = new Intl.Collator(undefined, { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A cell's first number and the words before it, as in "81.2 ± 0.4", "< 0.001", "2,708" or
// "gaussian 0.25". A date or a version is not a number.
const NUMBER = /^(.*?\s)??(< )?([-+]?(?:\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?|inf))(?![-\w]|\.\d)/;

function sortKey(text) {
  const [found, words = "", below, digits = ""] = text.replaceAll("−", "-").match(NUMBER) ?? [];
  const value = Number(digits.replaceAll(",", "").replace("inf", "Infinity"));
  return { text, words: found ? words : text, value, below: Boolean(below) };
}

// Empty cells, and words in a column of numbers, go last in both directions.
function order(a, b, numeric, direction) {
  const last = !a.text - !b.text || (numeric && !b.words - !a.words);
  return last || direction * (collator.compare(a.words, b.words) || a.value - b.value
    || b.below - a.below || collator.compare(a.text, b.text));
}

function makeSortable(table, rows, show) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = element("button", { type: "button" }, heading.textContent);
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      const numeric = !heading.classList.contains("text");
      for (const row of rows) row.key = sortKey(row.texts[column]);
      rows.sort((a, b) => order(a.key, b.key, numeric, direction));
      show();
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

function makeFilterable(table, rows, count, show) {
  const search = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter rows" });
  const menus = menusFor(table, rows);
  const controls = element("div", { className: "controls" }, search, ...menus.map((m) => m.menu), count);
  controls.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = row.texts.join("\t").toLowerCase();
      row.hidden = !(words.every((word) => text.includes(word)) && menus.every((m) => m.keeps(row)));
      row.named = row.texts[0] === search.value.trim();
    }
    show();
  });
  table.parentElement.before(controls);
}

for (const table of document.querySelectorAll("table")) {
  const written = [...table.tBodies[0].rows];
  const more = JSON.parse(table.closest("figure").querySelector("script")?.textContent ?? "[]");
  const rows = [
    ...written.map((row) => ({ element: row, texts: [...row.cells].map((c) => c.textContent) })),
    ...more.map((texts) => ({ texts })),
  ];
  const count = element("output", {});
  const rowOf = (texts) => element("tr", {}, ...texts.map((text, column) =>
    element("td", { className: written[0].cells[column].className }, text)));

  // No more rows than were written. One whose name is the search text is always among them.
  function show() {
    const kept = rows.filter((row) => !row.hidden);
    const cut = kept.length > written.length;
    if (cut) kept.sort((a, b) => Boolean(b.named) - Boolean(a.named));
    const shown = document.createDocumentFragment();
    kept.slice(0, written.length).forEach((row) => shown.append(row.element ??= rowOf(row.texts)));
    table.tBodies[0].replaceChildren(shown);
    const matching = kept.length < rows.length ? `${kept.length} of ${rows.length} rows` : "";
    count.value = cut ? `the first ${written.length} of ${kept.length} rows` : matching;
  }
  if (rows.length > 2) makeFilterable(table, rows, count, show);
  if (rows.length > 1) makeSortable(table, rows, show);
  if (more.length) show();
}
