import { $, chatLines, colourOf, fill, followStatus, meter, speak, stacks, timeOfDay } from "./shared.js";

const name = decodeURIComponent(location.pathname.split("/").pop()).toLowerCase();

followStatus((status) => {
  const index = status.bots.findIndex((bot) => bot.name.toLowerCase() === name);
  const bot = status.bots[index];
  if (!bot) return;
  document.body.style.setProperty("--own", colourOf(index));
  const told = { ...bot, time: `${timeOfDay(status)} · ${bot.pos.map(Math.floor).join(" ")}` };
  for (const key of ["name", "role", "option", "thought", "time"]) $(key).textContent = told[key];
  fill($("meters"), [bot.health, bot.food], ([health, food]) => [meter("health", health), meter("food", food)]);
  fill($("slots"), bot.inventory, (goods) => stacks(goods, 10));
  fill($("chat"), status.chat, () => chatLines(status, 5));
  speak(status.speech, status.speech?.bot === bot.name);
});
