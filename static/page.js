// What every page does: confirms what cannot be undone, offers tables as CSV, and keeps fresh.
"use strict";

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A reload must not take away what someone is typing, or a message that they have yet to read.
let isInUse = Boolean(document.querySelector(".message"));
for (const name of ["input", "keydown", "pointerdown"]) document.addEventListener(name, () => (isInUse = true));
document.addEventListener("htmx:afterSwap", () => {
  if (!isInUse && document.querySelector("[data-reload]")) location.reload();
});

function csvCell(cell) {
  const text = (cell.dataset.value ?? cell.textContent).replace(/\s+/g, " ").trim();
  // A spreadsheet would run such text as a formula.
  const isRisky = /^[=+\-@]/.test(text) && Number.isNaN(Number(text));
  return `"${isRisky ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

async function* pagesOf(table) {
  if (!("paged" in table.dataset)) return yield table;
  const url = new URL(location);
  for (let number = 1, isLast = false; !isLast; number++) {
    url.searchParams.set("page", number);
    const page = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
    yield page.querySelector("table[data-paged]");
    isLast = !page.querySelector("a[rel=next]");
  }
}

async function download(table) {
  const rows = [...table.tHead.rows];
  for await (const part of pagesOf(table)) rows.push(...part.tBodies[0].rows);
  const lines = rows.map((row) => [...row.querySelectorAll(":scope > :not(.control)")].map(csvCell).join(","));
  const href = URL.createObjectURL(new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${table.dataset.csv}.csv` }).click();
}

for (const table of document.querySelectorAll("table[data-csv]")) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "link csv", textContent: "Table as CSV" });
  button.addEventListener("click", () => download(table));
  (table.closest(".scroll") ?? table).after(button);
}

// So that the keyboard can scroll whatever is wider than the screen.
for (const box of document.querySelectorAll(".scroll, pre")) if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
