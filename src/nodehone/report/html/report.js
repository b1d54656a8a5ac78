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

// The words of the columns that say which setting a row is, such as "csbm", "mlp" and "2". A first
// column that differs in every row holds ids, which are searched as text.
function settingsOf(table, rows) {
  const first = new Set(rows.map((row) => row.texts[0])).size < rows.length ? 0 : 1;
  const end = table.tHead.querySelectorAll("th.text").length;
  return rows.map((row) => row.texts.slice(first, end).join(" ").toLowerCase().split(/\s+/));
}

// A word that names a setting must match whole, so "2" is not found in "81.2". Others match anywhere.
function makeFilterable(table, rows, count, show) {
  const search = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter rows" });
  const menus = menusFor(table, rows);
  const controls = element("div", { className: "controls" }, search, ...menus.map((m) => m.menu), count);
  let named;
  function filter() {
    if (!named) {
      settingsOf(table, rows).forEach((words, place) => { rows[place].setting = words; });
      named = new Set(rows.flatMap((row) => row.setting));
    }
    const typed = search.value.trim().toLowerCase();
    const words = typed.split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const text = row.texts.join("\t").toLowerCase();
      const has = (word) => (named.has(word) ? row.setting.includes(word) : text.includes(word));
      row.asked = Boolean(typed) && row.texts[0].toLowerCase() === typed;
      row.hidden = !((row.asked || words.every(has)) && menus.every((m) => m.keeps(row)));
    }
    show();
  }
  controls.addEventListener("input", filter);
  // After Back, a browser refills the controls without an event, and only once the page is shown.
  addEventListener("pageshow", () => setTimeout(() => {
    if (named || search.value || menus.some((m) => m.menu.selectedIndex)) filter();
  }));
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
  const further = element("button", { type: "button", className: "more" }, "Show more rows");
  const rowOf = (texts) => element("tr", {}, ...texts.map((text, column) =>
    element("td", { className: written[0].cells[column].className }, text)));
  let most = written.length;

  // The row whose name was typed comes first. Very many rows would freeze the page, so more come
  // only when asked for.
  function show() {
    const kept = rows.filter((row) => !row.hidden).sort((a, b) => !a.asked - !b.asked);
    const shown = document.createDocumentFragment();
    kept.slice(0, most).forEach((row) => shown.append(row.element ??= rowOf(row.texts)));
    table.tBodies[0].replaceChildren(shown);
    const [some, matching, all] = [most, kept.length, rows.length].map((n) => n.toLocaleString("en"));
    further.hidden = kept.length <= most;
    if (!further.hidden) count.value = `the first ${some} of ${matching} rows`;
    else count.value = kept.length < rows.length ? `${matching} of ${all} rows` : "";
  }
  if (rows.length > 2) makeFilterable(table, rows, count, show);
  if (rows.length > 1) makeSortable(table, rows, show);
  if (more.length) {
    further.addEventListener("click", () => {
      const box = table.parentElement, place = box.scrollTop;
      most *= 2;
      show();
      box.scrollTop = place;
    });
    table.parentElement.after(further);
    show();
  }
}
