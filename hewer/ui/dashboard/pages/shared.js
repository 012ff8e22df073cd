// What the dashboard and the overlays share. All text from the run reaches the page as text nodes.

const COLOURS = ["#5cc8ff", "#8fdc6a", "#f0a35e", "#c79bff", "#ff7a8a", "#f2dc5d", "#5fe0c5", "#c9d1d9"];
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

export function stacks(goods, most) {
  const tool = (item) => /(axe|sword|hoe|shovel)$/.test(item);
  const sorted = Object.entries(goods).sort(([a, m], [b, n]) => tool(b) - tool(a) || n - m);
  const shown = sorted.slice(0, sorted.length > most ? most - 1 : most).map(([item, n]) => {
    const icon = Object.assign(new Image(), { src: `/icons/${encodeURIComponent(item)}.png`, alt: spoken(item) });
    return Object.assign(make("span", "slot", icon, make("b", "", n > 1 ? n : "")), { title: `${n} ${spoken(item)}` });
  });
  return sorted.length > most ? [...shown, make("span", "slot more", `+${sorted.length - shown.length}`)] : shown;
}

export function chatLines(status, most) {
  return status.chat.slice(-most).map(({ who, text, viewer }) => {
    const name = make("b", viewer ? "viewer" : "", who);
    if (!viewer) name.style.color = colourOf(status.bots.findIndex((bot) => bot.name === who));
    return make("p", "", name, " ", text);
  });
}

export function timeOfDay(status) {
  const minutes = Math.floor(((status.bots[0].time + 6000) % 24000) * 0.06);
  const two = (n) => String(Math.floor(n)).padStart(2, "0");
  return `Day ${Math.floor((status.tick + 6000) / 24000) + 1}, ${two(minutes / 60)}:${two(minutes % 60)}`;
}

// Asks again only once the last answer has been dealt with, and reconnects if the link drops.
export function follow(question, answered, lost = () => {}) {
  const socket = new WebSocket(location.origin.replace("http", "ws") + address("/live"));
  socket.onopen = () => socket.send(question());
  socket.onmessage = async ({ data }) => {
    try {
      await answered(data);
    } finally {
      if (socket.readyState === WebSocket.OPEN) socket.send(question());
    }
  };
  socket.onclose = () => {
    lost();
    setTimeout(() => follow(question, answered, lost), 2000);
  };
}

export function followStatus(show, lost) {
  follow(() => "status", (data) => {
    const status = JSON.parse(data);
    if (status.bots) show(status);
  }, lost);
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
