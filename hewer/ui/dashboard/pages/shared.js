// What the dashboard and the overlays share. All text from the run reaches the page as text nodes.

const COLOURS = ["#5cc8ff", "#8fdc6a", "#f0a35e", "#c79bff", "#ff7a8a", "#f2dc5d", "#5fe0c5", "#c9d1d9"];
const RETRY_MS = 1000;
const SILENCE_MS = 5000;
const token = new URLSearchParams(location.search).get("token");

export const $ = (id) => document.getElementById(id);
export const colourOf = (index) => COLOURS[index % COLOURS.length];
export const spoken = (name) => name.replaceAll("_", " ");

export function address(path, query = {}) {
  return `${path}?${new URLSearchParams(token ? { ...query, token } : query)}`;
}

export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

// Rebuilds an element's children only when what they show has changed.
export function fill(element, data, build) {
  const key = JSON.stringify(data);
  if (element.shown !== key) element.replaceChildren(...build(data));
  element.shown = key;
}

export function meter(kind, value) {
  const bar = make("i", "");
  bar.style.width = `${5 * value}%`;
  return make("div", `meter ${kind}`, make("span", "", kind), make("div", "", bar), make("b", "", Math.ceil(value)));
}

// Tools come first and bulk last, so that a box which has to scroll hides only what is plentiful.
export function stacks(goods) {
  const tool = (item) => /(axe|sword|hoe|shovel)$/.test(item);
  return Object.entries(goods).sort(([a, m], [b, n]) => tool(b) - tool(a) || m - n).map(([item, n]) => {
    const icon = Object.assign(new Image(), { src: `/icons/${encodeURIComponent(item)}.png`, alt: spoken(item) });
    return Object.assign(make("span", "slot", icon, n > 1 ? make("b", "", n) : ""), { title: `${n} ${spoken(item)}` });
  });
}

export function chatLines(status, most) {
  return status.chat.slice(-most).map(({ who, text, viewer }) => {
    const name = make("b", viewer ? "viewer" : "", who);
    if (!viewer) name.style.color = colourOf(status.bots.findIndex((bot) => bot.name === who));
    return make("p", "", name, " ", text);
  });
}

const two = (n) => String(Math.floor(n)).padStart(2, "0");
export const gameTime = (ticks) => `${Math.floor(ticks / 1200)}:${two((ticks / 20) % 60)}`;
export const toneOf = (ending) => ({ true: "won", false: "lost" })[ending.won] ?? "unjudged";
export const endingText = (ending) => `${ending.won === false ? `lost (${ending.words})` : ending.words}, after ${gameTime(ending.ticks)}`;
export const isOver = (state) => ["finished", "stopped", "failed"].includes(state);

export function timeOfDay({ day, time }) {
  const minutes = Math.floor(((time + 6000) % 24000) * 0.06);
  return `Day ${day}, ${two(minutes / 60)}:${two(minutes % 60)}`;
}

// Asks again only once the last answer has been dealt with, and reconnects if the link drops.
export function follow(question, answered, lost = () => {}) {
  const socket = new WebSocket(location.origin.replace("http", "ws") + address("/live"));
  let asked;
  const ask = () => socket.send((asked = question()));
  socket.onopen = ask;
  socket.onmessage = async ({ data }) => {
    try {
      await answered(data, asked);
    } finally {
      if (socket.readyState === WebSocket.OPEN) ask();
    }
  };
  socket.onclose = () => {
    lost();
    setTimeout(() => follow(question, answered, lost), RETRY_MS);
  };
}

// `show` hears each status that has bots, and `stand` how the run stands, even when its process has gone.
export function followStatus(show, stand) {
  let last = null;
  let watchdog;
  const answered = (data) => {
    const status = JSON.parse(data);
    // Another run has taken this address, and nothing of the old one may stay.
    if (last && last.run !== status.run) return location.reload();
    last = status;
    stand(status.state, status.note, status.ending);
    if (status.bots) show(status);
    clearTimeout(watchdog);
    if (!isOver(status.state)) watchdog = setTimeout(stand, SILENCE_MS, "stalled", "Hewer has stopped answering. Is its process suspended?", null);
  };
  follow(() => "status", answered, () => {
    clearTimeout(watchdog);
    if (!isOver(last?.state)) stand("offline", "The run has gone without saying why. This page will follow the next one.", null);
  });
}

let played = null;
export function speak(speech, wanted) {
  if (!speech) return;
  if (played !== null && speech.number !== played && wanted) {
    // A browser may refuse sound until its page has been clicked.
    new Audio(address(`/speech/${speech.number}.wav`)).play().catch(() => {});
  }
  played = speech.number;
}
