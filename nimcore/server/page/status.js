// The status table: a row for each stored game, sorted by any column.

import { go, link } from "./address.js";
import { ask, turns } from "./api.js";
import { button, byId, element, grouped, onPlainClick, say } from "./dom.js";

const HEADINGS = {
  game: "Game",
  upto: "Heaps up to",
  preperiod: "Preperiod",
  period: "Period",
  max: "Largest value",
  max_at: "First at",
  zeros: "Zeros",
  mask: "Mask",
  rare: "Rare heaps",
  last_rare: "Last rare",
  source: "From",
};
const TEXTS = ["game", "source"];
const nextTurn = turns();
let rows = [];
let order = { column: "game", sign: 1 };

/** Counting a large store takes a while, so the server is asked only once the table is opened. */
async function load() {
  if (!byId("status").open) return;
  const isLatest = nextTurn();
  say("status-note", "Counting…");
  const reply = await ask("status").catch((error) => ({ error }));
  if (!isLatest()) return;
  rows = reply.error ? rows : reply;
  const note = rows.length ? "Figures leave heap 0 out. Click a heading to sort." : "The store has no table by heap, and no hunt.";
  say("status-note", reply.error?.message ?? note);
  draw();
}

/** An empty cell comes last either way. Integers past 2^53 arrive as strings. */
function compare(one, other) {
  const [a, b] = [one, other].map((row) => row[order.column]);
  if (a === null || b === null) return (a === null) - (b === null);
  const [x, y] = TEXTS.includes(order.column) ? [a, b] : [BigInt(a), BigInt(b)];
  return order.sign * ((x > y) - (x < y));
}

function cell(row, column) {
  if (column === "game") {
    const name = element("a", { href: link({ game: row.game }), title: row.game }, row.game);
    onPlainClick(name, () => {
      go({ game: row.game });
      scrollTo(0, 0);
    });
    return element("th", { scope: "row" }, name);
  }
  if (column === "source") return element("td", {}, row.error ?? row.source + (row.via ? ` of ${row.via}` : ""));
  const rise = column === "period" && row.saltus ? `, saltus ${grouped(row.saltus)}` : "";
  const parity = column === "mask" && row.by_parity ? ", by parity" : "";
  return element("td", {}, row[column] === null ? "" : grouped(row[column]) + rise + parity);
}

function draw() {
  const line = (row) => element("tr", {}, ...Object.keys(HEADINGS).map((column) => cell(row, column)));
  byId("status-rows").replaceChildren(...[...rows].sort(compare).map(line));
  for (const [column, head] of Object.entries(heads)) {
    head.ariaSort = column !== order.column ? null : order.sign > 0 ? "ascending" : "descending";
  }
}

function sortBy(column) {
  order = { column, sign: column === order.column ? -order.sign : 1 };
  draw();
}

const head = ([column, text]) => [column, element("th", { scope: "col" }, button(text, () => sortBy(column)))];
const heads = Object.fromEntries(Object.entries(HEADINGS).map(head));
byId("status-head").replaceChildren(...Object.values(heads));
byId("status").addEventListener("toggle", load);
load();
