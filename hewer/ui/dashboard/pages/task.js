// The task's panel: its goal, its conditions, and how the episodes so far have ended.

import { $, endingText, fill, gameTime, make, toneOf } from "./shared.js";

const ROLES = { goal: "To win", rule: "Lost if", milestone: "Milestones" };

function lineOf({ role, depth, text, holds, note }) {
  const line = make("p", `line ${role}${holds ? " holds" : ""}`, text, " ", make("b", "", note));
  line.style.marginLeft = `${Math.min(depth, 6)}rem`;
  return line;
}

function checklist(lines) {
  return Object.entries(ROLES).flatMap(([role, title]) => {
    const own = lines.filter((line) => line.role === role);
    return own.length ? [make("h3", "", title), ...own.map(lineOf)] : [];
  });
}

const resultOf = (ending) => make("p", "", `${ending.title} `, make("span", toneOf(ending), endingText(ending)));

export function showTask({ task, team, results, played, won }) {
  $("title").textContent = task.title;
  $("elapsed").textContent = gameTime(task.ticks) + (task.limit ? ` of ${gameTime(task.limit)}` : "");
  $("goal").textContent = task.goal;
  $("done").hidden = task.progress === null;
  $("progress").value = task.progress ?? 0;
  $("percent").textContent = `${Math.floor(100 * task.progress)}%`;
  fill($("lines"), task.lines, checklist);
  $("played").hidden = team || !played;
  $("tally").textContent = `${won} of ${played} won`;
  fill($("results"), results, () => results.map(resultOf).reverse());
}
