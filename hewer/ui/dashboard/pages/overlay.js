import {
  $, chatLines, colourOf, endingText, fill, followStatus, isOver, meter, speak, stacks, timeOfDay, toneOf,
} from "./shared.js";

const name = decodeURIComponent(location.pathname.split("/").pop());

function tell(text, tone = "") {
  $("standing").textContent = text;
  $("standing").className = tone;
  if (text) $("mind").hidden = false;
}

// An audience is told the state and the ending. The note is for whoever runs it, and may name files or servers.
function stand(state, _note, ending) {
  document.body.classList.toggle("over", isOver(state) || state === "offline");
  if (ending) tell(endingText(ending), toneOf(ending));
  else tell(state === "running" ? "" : state);
}

function show(status) {
  const index = status.bots.findIndex((bot) => bot.name.toLowerCase() === name.toLowerCase());
  const bot = status.bots[index];
  if (!bot) return tell(`No bot is called ${name}. This run has ${status.bots.map((one) => one.name).join(", ")}.`, "lost");
  $("who").hidden = $("mind").hidden = false;
  document.body.style.setProperty("--own", colourOf(index));
  const told = { ...bot, time: `${timeOfDay(bot)} · ${bot.pos.map(Math.floor).join(" ")}` };
  for (const key of ["name", "role", "option", "thought", "time"]) $(key).textContent = told[key];
  fill($("meters"), [bot.health, bot.food], ([health, food]) => [meter("health", health), meter("food", food)]);
  fill($("slots"), bot.inventory, stacks);
  fill($("chat"), status.chat, () => chatLines(status, 5));
  speak(status.speech, status.speech?.bot === bot.name);
}

followStatus(show, stand);
