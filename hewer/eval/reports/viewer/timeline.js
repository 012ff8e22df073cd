// A lane for each episode on show, with its decisions as stretches and its conditions' turns as marks.

const MOST_STRETCHES = 600;
const MOST_MARKS = 200;
const MOST_IN_LEGEND = 8;
const COLOURS = ["#4e8fd1", "#e0a030", "#3fa796", "#a678c9", "#8a9a3b", "#d9779f", "#9c7a5b", "#5fb7d4", "#8793a1"];
const COMMON_KINDS = ["go_to", "collect", "return_home", "craft", "explore", "attack", "dig", "place"];

// A common option has the same colour in every episode, and the others take the colours that are left.
function paletteOf(episodes) {
  const ticks = new Map();
  for (const { kind, start, end } of episodes.flatMap((episode) => episode.decisions)) {
    if (end > start) ticks.set(kind, (ticks.get(kind) ?? 0) + end - start);
  }
  const kinds = [...ticks.keys()].sort((a, b) => ticks.get(b) - ticks.get(a)).slice(0, MOST_IN_LEGEND);
  const free = COLOURS.filter((_, place) => !kinds.includes(COMMON_KINDS[place]));
  return new Map(kinds.map((kind) => [kind, COLOURS[COMMON_KINDS.indexOf(kind)] ?? free.shift()]));
}

const wentWrong = (decision) => !["succeeded", "ended"].includes(decision.status) || decision.verdict === false;

function outcomeOf(decision) {
  if (decision.status === "succeeded" && decision.verdict === false) return "claimed success, which the world denies";
  return [decision.status !== "ended" && spoken(decision.status), decision.reason].filter(Boolean).join(": ");
}

class Timeline {
  constructor(episodes, length, seek) {
    this.length = length;
    this.palette = paletteOf(episodes);
    this.lanes = new Map(episodes.map((episode) => [episode, this.lane(episode, episodes.length > 1, seek)]));
    byId("lanes").replaceChildren(...this.lanes.values());
    byId("scrubber").max = length;
    const keys = [...this.palette].map(([kind, colour]) => make("span", "", this.swatch(colour), spoken(kind)));
    const hatched = episodes.some((episode) => episode.decisions.some((one) => one.end > one.start && wentWrong(one)));
    if (hatched) keys.push(make("span", "", this.swatch(COLOURS.at(-1), "unfinished"), "did not succeed"));
    byId("legend").replaceChildren(...keys);
  }

  swatch(colour, classes = "") {
    const element = make("i", classes);
    element.style.backgroundColor = colour;
    return element;
  }

  percent(ticks) {
    return `${(100 * ticks) / this.length}%`;
  }

  stretch(decision, seek) {
    const element = this.swatch(this.palette.get(decision.kind) ?? COLOURS.at(-1), wentWrong(decision) ? "unfinished" : "");
    Object.assign(element.style, { left: this.percent(decision.start), width: this.percent(decision.end - decision.start) });
    element.title = `${gameTime(decision.start)} ${decision.option}: ${outcomeOf(decision)}`;
    element.onclick = () => seek(decision.start, decision);
    return element;
  }

  mark(turn, seek) {
    const title = `${gameTime(turn.start)} ${turn.word}: ${turn.text}`;
    const element = make("b", { className: turn.tone, title, onclick: () => seek(turn.start) });
    element.style.left = this.percent(turn.start);
    return element;
  }

  lane(episode, named, seekIn) {
    const seek = (tick, decision) => seekIn(episode, tick, decision);
    const longest = episode.decisions.toSorted((a, b) => b.end - b.start - (a.end - a.start)).slice(0, MOST_STRETCHES);
    const stretches = longest.sort((a, b) => a.index - b.index).map((decision) => this.stretch(decision, seek));
    const played = make("span", "played");
    played.style.width = this.percent(episode.ticks);
    const marks = episode.turns.slice(-MOST_MARKS).map((turn) => this.mark(turn, seek));
    const track = make("div", "lane", played, ...stretches, ...marks);
    track.onclick = ({ target, clientX }) => {
      const { left, width } = track.getBoundingClientRect();
      if (target === track || target === played) seek(Math.round(((clientX - left) / width) * this.length));
    };
    return make("div", "", named && make("small", "", episode.name), track);
  }

  show(tick, focus) {
    byId("scrubber").value = tick;
    byId("scrubber").setAttribute("aria-valuetext", gameTime(tick));
    byId("lanes").style.setProperty("--now", this.percent(tick));
    for (const [episode, lane] of this.lanes) lane.classList.toggle("focus", episode === focus);
  }
}
