// What the viewer's parts share. All text from a run reaches the page as text nodes.

const TICKS_A_SECOND = 20;
const byId = (id) => document.getElementById(id);
const spoken = (name) => String(name).replaceAll("_", " ");
const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const toneOf = (episode) => ({ true: "good", false: "bad" })[episode.won] ?? "";

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), typeof properties === "string" ? { className: properties } : properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function gameTime(tick) {
  const seconds = Math.floor(tick / TICKS_A_SECOND);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function blobOf(id, type) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Blob([bytes], { type });
}

function unpack(id) {
  return new Response(blobOf(id).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// The place of the last item that begins at or before a tick, or -1.
function lastBy(items, tick, key) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle][key] <= tick) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// Scrolls a box, and not the page, until an element inside it can be seen.
function reveal(box, element, headroom = 0) {
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  if (inner.top < outer.top + headroom) box.scrollTop -= outer.top + headroom - inner.top;
  else if (inner.bottom > outer.bottom) box.scrollTop += inner.bottom - outer.bottom;
}

const TURNS = {
  goal: { T: ["met", "good"], F: ["no longer met", "dim"] },
  milestone: { T: ["milestone", "good"], F: ["no longer met", "dim"] },
  rule: { T: ["rule broken", "bad"], F: ["no longer so", "dim"] },
};

// Each time that a line of the checklist turned.
function turnsOf(lines, samples) {
  return samples.slice(1).flatMap((sample, before) => lines.flatMap((line, index) => {
    const mark = sample.marks[index];
    if (mark === samples[before].marks[index]) return [];
    const [word, tone] = TURNS[line.role][mark] ?? TURNS.goal.F;
    const note = line.role === "rule" && sample.notes[index] ? ` (${sample.notes[index]})` : "";
    return [{ start: sample.tick, index, holds: mark === "T", word, tone, text: line.text + note }];
  }));
}

// An entry of the index, with all its details.
async function opened(entry) {
  const details = await unpack(`episode-${entry.place}`);
  const lines = (details.trace?.lines ?? []).map(([role, depth, text]) => ({ role, depth, text }));
  const samples = (details.trace?.samples ?? []).map(([tick, pos, health, progress, marks, notes]) => (
    { tick, pos, health, progress, marks, notes }
  ));
  const decisions = details.decisions.sort((a, b) => a.start - b.start);
  decisions.forEach((decision, index) => {
    const option = decision.option === "none" && decision.status === "ended" ? "stop" : String(decision.option);
    Object.assign(decision, { index, option, kind: option.split("(")[0] });
  });
  return { ...entry, ...details, lines, samples, decisions, turns: turnsOf(lines, samples) };
}
