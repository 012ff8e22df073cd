import { drawMap } from "./map.js";
import {
  $, address, chatLines, colourOf, endingText, fill, follow, followStatus, make, meter, speak, spoken, stacks, timeOfDay,
  toneOf,
} from "./shared.js";
import { showTask } from "./task.js";

const CYCLE_SECONDS = 30;
const SECOND_THOUGHT_MS = 500;
const REMEMBERED = ["third", "cycle"];
let status = null;
let chosenName = sessionStorage.getItem("bot");
let stopAskedAt = 0;
const on = (id) => $(id).getAttribute("aria-pressed") === "true";
const chosen = () => Math.max(status.bots.findIndex((bot) => bot.name === chosenName), 0);
const viewWanted = () => `${on("third") ? "third" : "first"} ${status?.bots[chosen()].name ?? ""}`;
const order = (word) => fetch(address(`/control/${word}`), { method: "POST" }).catch(() => {});
const orElse = (children, text) => (children.length ? children : [make("p", "dim", text)]);
const pair = (name, value) => make("p", "pair", make("span", "", name), make("b", "", value));

function toggle(id) {
  $(id).setAttribute("aria-pressed", !on(id));
  sessionStorage.setItem(id, on(id));
}

function choose(index) {
  if (index === chosen()) return;
  chosenName = status.bots[index].name;
  sessionStorage.setItem("bot", chosenName);
  $("view").getContext("2d").clearRect(0, 0, $("view").width, $("view").height);
  show(status);
}

function newCard(index) {
  const card = make("button", "card", ...["head", "meters", "option", "thought", "slots"].map((c) => make("div", c)));
  card.style.setProperty("--own", colourOf(index));
  card.onclick = () => choose(index);
  return card;
}

function showCard(bot, index) {
  const card = $("cards").children[index] ?? $("cards").appendChild(newCard(index));
  const [head, meters, option, thought, slots] = card.children;
  card.setAttribute("aria-pressed", index === chosen());
  head.title = `${bot.name}, ${bot.role}`;
  fill(head, [bot.name, bot.role, bot.pos.map(Math.floor).join(" ")], ([name, role, pos]) => [
    index < 9 ? make("kbd", "shared", index + 1) : "", make("b", "", name), make("span", "", role), make("small", "", pos),
  ]);
  fill(meters, [bot.health, bot.food], ([health, food]) => [meter("health", health), meter("food", food)]);
  option.textContent = bot.option;
  thought.textContent = bot.thought;
  fill(slots, bot.inventory, stacks);
}

function skillRow({ name, successes, tries, retired }) {
  return pair(spoken(name), retired ? "retired" : `${successes} of ${tries}`);
}

function modelRows([model, [late, paced]]) {
  const pace = paced ? [pair("late ticks", `${((100 * late) / paced).toFixed(2)}%`)] : [];
  if (!model) return [make("p", "dim", "No language model is in use."), ...pace];
  const counts = ["queue", "dropped", "calls"].filter((key) => key in model).map((key) => pair(key, model[key]));
  const troubles = ["faults", "refused"].filter((key) => model[key]).map((key) => pair(key, model[key]));
  const health = model.failing
    ? make("p", "failing", `The model is failing: ${model.failing}`)
    : pair("median latency", `${model.latency.toFixed(2)} s`);
  return [health, ...troubles, ...counts, ...pace];
}

function show(latest) {
  status = latest;
  const { labels, bots, task } = status;
  const bot = bots[chosen()];
  document.body.classList.toggle("alone", !status.team);
  $("time").textContent = timeOfDay(bot);
  const assists = labels.assists.join("; ") || "none";
  $("labels").textContent = $("labels").title =
    `${labels.world} · planner: ${labels.planner} · controller: ${labels.controller} · ` +
    `observations: ${labels.observations} · assists: ${assists}`;
  $("caption").style.setProperty("--own", colourOf(chosen()));
  const saying = (bot.thought !== task.goal && bot.thought) || bot.option;
  fill($("caption"), [bot.name, saying], ([name, text]) => [make("b", "", name), " ", text]);
  bots.forEach(showCard);
  showTask(status);
  $("transfers").textContent = `${status.transfers} transfers`;
  fill($("stash"), status.stash, (chests) => orElse(Object.entries(chests).map(([kind, goods]) =>
    make("div", "chest", make("span", "dim", kind), make("div", "slots", ...stacks(goods)))), "No chest stands yet."));
  fill($("chat"), status.chat, () => orElse(chatLines(status, 30).reverse(), "Nobody has spoken."));
  fill($("skills"), status.skills, (skills) => orElse(skills.map(skillRow), "None has been tried."));
  fill($("model"), [status.model, status.late], modelRows);
  drawMap($("map"), status);
  $("sound").hidden = !status.speech;
  speak(status.speech, on("sound"));
}

function stand(state, note, ending) {
  fill($("state"), state, () => [state]);
  $("state").className = document.body.dataset.state = state;
  $("note").textContent = note;
  document.title = `${state} · Hewer Mission Control`;
  $("pause").textContent = state === "paused" ? "Resume" : "Pause";
  $("pause").disabled = $("stop").disabled = !["starting", "running", "paused", "stalled"].includes(state);
  if ($("stop").disabled) doubtStop(false);
  $("ending").hidden = !ending;
  if (ending) fill($("ending"), ending, () => [make("small", "", ending.title), make("b", toneOf(ending), endingText(ending))]);
}

async function showFrame(blob, asked) {
  if (!blob.size) return;
  const picture = await createImageBitmap(blob);
  if (asked === viewWanted()) {
    $("view").getContext("2d").drawImage(picture, 0, 0);
    $("view").dataset.frames = Number($("view").dataset.frames ?? 0) + 1;
  }
  picture.close();
  await new Promise(requestAnimationFrame); // which waits while the tab is hidden
}

function doubtStop(doubting) {
  $("stop").setAttribute("aria-pressed", doubting);
  $("stop").textContent = doubting ? "Really stop?" : "Stop";
}

for (const id of REMEMBERED) $(id).setAttribute("aria-pressed", sessionStorage.getItem(id) === "true");
for (const id of [...REMEMBERED, "sound"]) $(id).onclick = () => toggle(id);
$("pause").onclick = () => order(document.body.dataset.state === "paused" ? "resume" : "pause");
$("stop").onclick = ({ timeStamp }) => {
  // The second half of a double click is no answer to the question.
  if (on("stop") && timeStamp - stopAskedAt > SECOND_THOUGHT_MS) order("stop");
  if (!on("stop")) stopAskedAt = timeStamp;
  doubtStop(true);
};
$("stop").onblur = () => doubtStop(false);
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return;
  if (status?.bots[key - 1]) choose(key - 1);
  const id = { v: "third", c: "cycle" }[key.toLowerCase()];
  if (id) toggle(id);
});
setInterval(() => on("cycle") && status && choose((chosen() + 1) % status.bots.length), 1000 * CYCLE_SECONDS);

followStatus(show, stand);
follow(viewWanted, showFrame);
