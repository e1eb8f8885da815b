// Choosing a game, and showing what the store holds of it.

import { current, follow, go, link } from "./address.js";
import { ask, turns } from "./api.js";
import { brief, byId, element, grouped, onPlainClick, onSubmit, say, sayWithCommands } from "./dom.js";
import { showPlot } from "./plot.js";
import { showPosition } from "./position.js";
import "./status.js";

const nextTurn = turns();
let names = {};
let chosen = null;

const nameOf = (spec) => Object.keys(names).find((name) => names[name] === spec);
const stateOf = ({ game, piles, kind }) => ({ game, piles: piles > 1 ? piles : "", kind: kind === "table" ? "" : kind });

async function show(state, again) {
  const key = link({ game: state.game, piles: state.piles, kind: state.kind });
  const isNew = chosen?.key !== key || Boolean(chosen.error && again);
  if (isNew) showLoading(state);
  else showCards(state, again);
  if (!isNew && !again) return;
  const isLatest = nextTurn();
  const found = await choose(state);
  // A lost connection must not take away the game that is on show.
  if (!isLatest() || (found.error && !isNew)) return;
  if (!state.game && !found.error) {
    const first = found.tables.length ? stateOf(found.tables[0]) : { game: "nim" };
    return go({ ...state, ...first }, { replace: true });
  }
  chosen = { key, ...found };
  showTables(chosen);
  showFacts(chosen);
  showCards(current());
}

function showLoading(state) {
  chosen = null;
  byId("game").value = state.game ?? "";
  showFacts({});
  showCards(state);
}

function showCards(state, again) {
  document.querySelector("main").hidden = Boolean(chosen?.error);
  showPlot(chosen?.table, state, again);
  showPosition(chosen?.rules, state, again);
}

async function choose({ game, piles, kind }) {
  let listing = { tables: [], problems: [] };
  try {
    const { problems, ...byKind } = await ask("tables");
    listing = { problems, tables: Object.values(byKind).flat() };
    if (!game) return listing;
    const rules = await ask("game", { game });
    const tables = listing.tables.filter((table) => table.game === rules.game);
    const table = tables.find((table) => (kind ? table.kind === kind : table.piles == piles)) ?? tables[0];
    if (table) return { ...listing, rules, table };
    // The server's refusal has the command that makes the table.
    const answer = await ask("table", { game, ...(piles && { piles }) }).then(
      (table) => ({ table }),
      (error) => ({ advice: error.message }),
    );
    return { ...listing, rules, ...answer };
  } catch (error) {
    return { ...listing, error };
  }
}

function showTables({ tables, problems, table: shown }) {
  const links = tables.map((table) => {
    const extent = [table.upto].flat().map(brief).join(" × ");
    const chip = element("a", { href: link(stateOf(table)) }, nameOf(table.game) ?? table.game);
    chip.append(" ", element("small", {}, table.kind === "table" ? extent : `${table.kind}, ${extent}`));
    if (table === shown) chip.ariaCurrent = "true";
    onPlainClick(chip, () => go(stateOf(table)));
    return chip;
  });
  const hadFocus = byId("tables").contains(document.activeElement);
  byId("tables").replaceChildren(...links);
  if (hadFocus) links[tables.indexOf(shown)]?.focus();
  say("problems", problems.join("\n"));
}

/** With neither `rules` nor `error`, the game is still loading. */
function showFacts({ rules, table, advice, error }) {
  const spec = rules?.game;
  say("game-error", error?.message);
  document.title = spec ? `${spec} · nimcore` : "nimcore";
  byId("table-card").ariaBusy = String(!rules && !error);
  byId("title").replaceChildren(spec ?? "Loading…", element("small", {}, nameOf(spec) ?? ""));
  say("rules", rules?.rules);
  byId("download").hidden = !table;
  sayWithCommands("no-table", advice);
  const facts = table ? factsOf(table) : [];
  const row = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  byId("facts").replaceChildren(...facts.map(row));
  if (table) byId("download").href = `v1/file${link({ ...stateOf(table), piles: table.piles })}`;
}

function factsOf(table) {
  if (table.piles > 1) return [["Piles up to", table.upto.map(grouped).join(" × ")]];
  const facts = [[table.kind === "hunt" ? "Hunted up to" : "Heaps up to", grouped(table.upto)]];
  if (table.kept_upto < table.upto) facts.push(["Values kept up to", grouped(table.kept_upto)]);
  if (table.order) facts.push(["Misère quotient", `order ${grouped(table.order)}, ${grouped(table.losing)} losing`]);
  if (!table.proved) return [...facts, ["Period", "none proved"]];
  facts.push(["Proved period", grouped(table.period)], ["From heap", grouped(table.preperiod)]);
  return table.saltus ? [...facts, ["Saltus", grouped(table.saltus)]] : facts;
}

onSubmit("game-form", () => {
  const game = byId("game").value.trim();
  go(game === current().game ? current() : { game }, { again: true });
});

const games = await ask("games").catch(() => ({ names: {}, families: [] }));
names = games.names;
byId("specs").append(
  ...Object.entries(names).map(([name, spec]) => element("option", { value: name }, spec)),
  ...games.families.map(({ spec, rules }) => element("option", { value: spec }, rules)),
);
follow(show);
