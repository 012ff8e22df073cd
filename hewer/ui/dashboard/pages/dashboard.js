import { drawMap } from "./map.js";
import {
  $, address, chatLines, colourOf, fill, follow, followStatus, make, meter, speak, spoken, stacks, timeOfDay,
} from "./shared.js";

const CYCLE_SECONDS = 30;
let status = null;
let chosen = 0;
const on = (id) => $(id).getAttribute("aria-pressed") === "true";
const toggle = (id) => $(id).setAttribute("aria-pressed", !on(id));
const order = (word) => fetch(address(`/control/${word}`), { method: "POST" });
const orElse = (children, text) => (children.length ? children : [make("p", "dim", text)]);
const pair = (name, value) => make("p", "pair", make("span", "", name), make("b", "", value));

function newCard(index) {
  const card = make("button", "card", ...["head", "meters", "option", "thought", "slots"].map((c) => make("div", c)));
  card.style.setProperty("--own", colourOf(index));
  card.onclick = () => (chosen = index);
  return card;
}

function showCard(bot, index) {
  const card = $("cards").children[index] ?? $("cards").appendChild(newCard(index));
  const [head, meters, option, thought, slots] = card.children;
  card.setAttribute("aria-pressed", index === chosen);
  fill(head, [bot.name, bot.role, bot.pos.map(Math.floor).join(" ")], ([name, role, pos]) => [
    make("b", "", name), make("span", "", role), make("small", "", pos),
  ]);
  fill(meters, [bot.health, bot.food], ([health, food]) => [meter("health", health), meter("food", food)]);
  option.textContent = bot.option;
  thought.textContent = bot.thought;
  fill(slots, bot.inventory, (goods) => stacks(goods, 14));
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
  const { labels, bots } = status;
  const bot = bots[chosen];
  document.body.classList.toggle("alone", bots.length === 1);
  $("state").textContent = $("state").className = status.state;
  $("pause").textContent = status.state === "paused" ? "Resume" : "Pause";
  $("time").textContent = timeOfDay(status);
  const assists = labels.assists.join("; ") || "none";
  $("labels").textContent = $("labels").title =
    `${labels.world} · planner: ${labels.planner} · controller: ${labels.controller} · ` +
    `observations: ${labels.observations} · assists: ${assists}`;
  $("caption").style.setProperty("--own", colourOf(chosen));
  fill($("caption"), [bot.name, bot.thought || bot.option], ([name, text]) => [make("b", "", name), " ", text]);
  bots.forEach(showCard);
  $("transfers").textContent = `${status.transfers} transfers`;
  fill($("stash"), status.stash, (chests) => orElse(Object.entries(chests).map(([kind, goods]) =>
    make("div", "chest", make("span", "dim", kind), make("div", "slots", ...stacks(goods, 7)))), "No chest stands yet."));
  fill($("chat"), status.chat, () => orElse(chatLines(status, 30).reverse(), "Nobody has spoken."));
  fill($("skills"), status.skills, (skills) => orElse(skills.slice(0, 6).map(skillRow), "None has been tried."));
  fill($("model"), [status.model, status.late], modelRows);
  drawMap($("map"), status);
  $("sound").hidden = !status.speech;
  speak(status.speech, on("sound"));
}

async function showFrame(blob) {
  if (!blob.size) return;
  const picture = await createImageBitmap(blob);
  $("view").getContext("2d").drawImage(picture, 0, 0);
  $("view").dataset.frames = Number($("view").dataset.frames ?? 0) + 1;
  picture.close();
  await new Promise(requestAnimationFrame); // which waits while the tab is hidden
}

for (const id of ["third", "cycle", "sound"]) $(id).onclick = () => toggle(id);
$("pause").onclick = () => order(status?.state === "paused" ? "resume" : "pause");
$("stop").onclick = () => {
  if (on("stop")) order("stop");
  $("stop").setAttribute("aria-pressed", true);
  $("stop").textContent = "Really stop?";
};
$("stop").onblur = () => {
  $("stop").setAttribute("aria-pressed", false);
  $("stop").textContent = "Stop";
};
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return;
  if (status?.bots[key - 1]) chosen = key - 1;
  const id = { v: "third", c: "cycle" }[key.toLowerCase()];
  if (id) toggle(id);
});
setInterval(() => on("cycle") && status && (chosen = (chosen + 1) % status.bots.length), 1000 * CYCLE_SECONDS);

followStatus(show, () => ($("state").textContent = $("state").className = "offline"));
follow(() => `${on("third") ? "third" : "first"} ${status?.bots[chosen].name ?? ""}`, showFrame);
