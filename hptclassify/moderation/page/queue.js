"use strict";
const $ = (id) => document.getElementById(id);
const items = JSON.parse($("data").textContent);
const storageKey = "hptclassify-" + $("data").dataset.name;
const LISTED = 12; // only these rows are in the page at once, so a long queue is as quick as a short one

// `history` holds each decision in turn as [place, decision]. The last one for a place counts, and undo drops it.
let state = { place: 0, history: [] };

function notify(message) {
  $("notice").textContent = message;
  $("notice").hidden = false;
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    notify("This browser will not keep your progress. Save your decisions before you close the page.");
  }
}

function element(tag, text) {
  const node = document.createElement(tag);
  node.textContent = text;
  return node;
}

function highlighted(text, words) {
  if (!words?.length) return [text];
  const patterns = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const anyWord = new RegExp(`(?<![\\p{L}\\p{M}])(${patterns.join("|")})(?![\\p{L}\\p{M}])`, "u");
  return text.split(anyWord).map((part, index) => (index % 2 ? element("mark", part) : part));
}

function listRow(place, decision) {
  const row = element("li", ""), button = element("button", "");
  button.append(...[place + 1, items[place].text.slice(0, 120), decision ?? ""].map((text) => element("span", text)));
  if (place === state.place) button.setAttribute("aria-current", "true");
  button.onclick = () => go(place);
  row.append(button);
  return row;
}

function show() {
  const decisions = new Map(state.history), { text, hpt, fields } = items[state.place];
  const likelihood = hpt.label ? `${hpt.label}, score ${hpt.score}` : `not read (${hpt.skipped ?? hpt.error})`;
  $("count").textContent = `${decisions.size.toLocaleString()} of ${items.length.toLocaleString()} decided`;
  Object.assign($("progress"), { max: items.length, value: decisions.size });
  Object.assign($("place"), { max: items.length, value: state.place + 1 });
  $("verdict").textContent = `The model says: ${likelihood}${hpt.on_topic ? ", under a post on the topic" : ""}`;
  $("text").replaceChildren(...highlighted(text, hpt.words));
  const filled = Object.entries(fields).filter(([, value]) => value);
  $("fields").replaceChildren(...filled.flatMap(([name, value]) => [element("dt", name), element("dd", value)]));
  $("current").scrollTop = 0;
  const first = Math.max(0, Math.min(state.place - 3, items.length - LISTED));
  const places = items.slice(first, first + LISTED).map((_, offset) => first + offset);
  $("list").replaceChildren(...places.map((place) => listRow(place, decisions.get(place))));
  for (const button of document.querySelectorAll("[data-decision]")) {
    button.setAttribute("aria-pressed", button.dataset.decision === decisions.get(state.place));
  }
  $("undo").disabled = $("save").disabled = !state.history.length;
}

function go(place) {
  state.place = Math.max(0, Math.min(place, items.length - 1));
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify(state)));
  show();
}

function save() {
  const lines = [...new Map(state.history)].map(([place, decision]) => {
    const { text, hpt, fields } = items[place];
    return JSON.stringify({ ...fields, decision, text, hpt }) + "\n";
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  Object.assign(document.createElement("a"), { href, download: "decisions.jsonl" }).click();
}

function restore() {
  withStorage((storage) => (state = JSON.parse(storage.getItem(storageKey)) ?? state));
  show();
}

function start() {
  for (const button of document.querySelectorAll("[data-decision]")) {
    button.onclick = () => {
      state.history.push([state.place, button.dataset.decision]);
      go(state.place + 1);
    };
  }
  $("back").onclick = () => go(state.place - 1);
  $("skip").onclick = () => go(state.place + 1);
  $("undo").onclick = () => go(state.history.pop()[0]);
  $("save").onclick = save;
  $("place").onchange = () => {
    go(Math.trunc($("place").value) - 1);
    $("place").blur();
  };
  $("next-open").onclick = () => {
    const decisions = new Map(state.history), open = items.findIndex((_, place) => !decisions.has(place));
    open < 0 ? notify("Every comment is decided. Save your decisions.") : go(open);
  };
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target === $("place")) return;
    const key = { ArrowLeft: "k", ArrowRight: "j" }[event.key] ?? event.key.toLowerCase();
    const button = [...document.querySelectorAll("[data-key]")].find((button) => button.dataset.key === key);
    if (!(event.repeat && button?.dataset.decision)) button?.click(); // a key held down must not decide a run of comments
  });
  addEventListener("storage", restore); // the same queue in another tab
  restore();
}

if (items.length) {
  start();
} else {
  notify("There is nothing to review.");
  for (const part of document.querySelectorAll("main, footer, progress, #save")) part.remove();
}
