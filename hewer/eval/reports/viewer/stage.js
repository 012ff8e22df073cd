// Plays the episodes of one world on one clock.

const SPEEDS = [1, 2, 5, 10, 20, 50, 100];
const SECONDS_WITHOUT_VIDEO = 15;

// The run's folder as a shell would take it, if this page is still in it.
function folderOfThePage() {
  const [, folder] = (location.protocol === "file:" && location.pathname.match(/^(.*)\/report\.html$/)) || [];
  if (!folder) return "FOLDER";
  const path = decodeURIComponent(folder);
  if (/^\/[A-Za-z]:/.test(path)) return `"${path.slice(1)}"`;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

class Stage {
  constructor(index, sharedTexts) {
    this.index = index;
    this.sharedTexts = sharedTexts;
    this.worlds = new Map();
    index.episodes.forEach((entry, place) => {
      entry.place = place;
      if (!this.worlds.has(entry.world)) this.worlds.set(entry.world, []);
      this.worlds.get(entry.world).push(entry);
    });
    this.panes = [];
    this.openings = 0;
    this.list = new EpisodeList(index.order.map((place) => index.episodes[place]), (entry) => this.choose(entry));
    byId("play").onclick = () => this.play(!this.playing);
    byId("scrubber").oninput = () => this.seek(this.focus, Number(byId("scrubber").value));
    byId("speed").onchange = () => (this.speedChosen = true);
    byId("stage").onkeydown = (event) => this.press(event);
  }

  choose(entry) {
    history.replaceState(null, "", `#episode=${encodeURIComponent(entry.key)}`);
    return this.open(entry);
  }

  // The episode, and beside it those that are filmed or that ended otherwise.
  companyOf(entry) {
    const all = this.worlds.get(entry.world);
    const interest = (one) => 4 * (one === entry) + 2 * Boolean(one.video) + (one.won !== entry.won);
    const picked = all.toSorted((a, b) => interest(b) - interest(a)).slice(0, this.index.mostPanes);
    return all.filter((one) => picked.includes(one));
  }

  async open(entry, company = this.companyOf(entry), tick = null) {
    const opening = ++this.openings;
    let episodes;
    try {
      episodes = await Promise.all(company.map(opened));
    } catch (error) {
      return complain(`${entry.world} could not be opened`, error);
    }
    if (opening !== this.openings) return;
    byId("viewer-fault").hidden = true;
    this.play(false);
    for (const pane of this.panes) pane.screen?.close();
    this.episodes = episodes;
    this.focus = null;
    this.speedChosen = false;
    this.length = Math.max(1, ...episodes.map((episode) => episode.ticks));
    this.panes = episodes.map((episode) => this.pane(episode));
    byId("panes").replaceChildren(...this.panes.map((pane) => pane.element));
    byId("panes").className = ["one", "two", "three", "four"][episodes.length - 1] ?? "many";
    setText(byId("world"), entry.world);
    this.offerPartners(entry, company);
    this.offerFilming();
    this.offerSpeeds();
    this.timeline = new Timeline(episodes, this.length, (...moment) => this.seek(...moment));
    // It opens on the moment that decided the episode, since that is what a reader looks for first.
    const chosen = episodes[company.indexOf(entry)];
    this.seek(chosen, tick ?? chosen.turns.find((turn) => turn.tone === "bad")?.start ?? chosen.ticks);
    byId("stage").dataset.episode = entry.key;
  }

  pane(episode) {
    const pane = { episode, frame: make("div", "screen") };
    pane.checklist = new Checklist(episode, (tick) => this.seek(episode, tick));
    const heading = make(
      "button", { className: "heading", title: episode.ending, onclick: () => this.seek(episode, this.tick) },
      episode.name && make("b", "", episode.name),
      make("span", toneOf(episode), `${episode.ending} · ${gameTime(episode.ticks)}`),
    );
    pane.element = make("div", "pane", heading, pane.frame, pane.checklist.element);
    pane.frame.onclick = () => (episode === this.focus ? this.play(!this.playing) : this.seek(episode, this.tick));
    this.giveScreen(pane);
    return pane;
  }

  giveScreen(pane) {
    const { episode } = pane;
    const ready = () => (this.offerSpeeds(), this.show());
    const failed = () => {
      pane.screen.close();
      episode.lostVideo = decodeURIComponent(episode.video.address) || "in this page";
      episode.video = null;
      this.giveScreen(pane);
      this.offerFilming();
      this.show();
    };
    pane.screen = null;
    if (episode.video) pane.screen = new VideoScreen(episode, this.index.fps, ready, failed);
    else if (episode.samples.length) pane.screen = new MapScreen(episode, this.episodes);
    pane.frame.replaceChildren(pane.screen?.element ?? "");
    pane.frame.hidden = !pane.screen;
  }

  offerPartners(entry, company) {
    const all = this.worlds.get(entry.world);
    byId("partners").hidden = all.length <= 2 || all.every((one) => one.won === null);
    byId("partners").replaceChildren(...all.map((one) => {
      const onchange = () => {
        const wanted = all.filter((other) => (other === one) !== company.includes(other));
        const focus = wanted.find((other) => other.key === this.focus.key) ?? wanted[0];
        this.open(focus, wanted, this.tick);
      };
      const checked = company.includes(one);
      const box = make("input", { type: "checkbox", checked, disabled: checked && company.length === 1, onchange });
      return make("label", toneOf(one), box, ` ${one.name}`);
    }));
  }

  offerFilming() {
    const unfilmed = this.episodes.find((episode) => !episode.video && episode.howToFilm);
    const lost = this.episodes.find((episode) => episode.lostVideo);
    const words = lost ? [`The video ${lost.lostVideo} is missing, or this browser cannot play it. `] : [];
    if (unfilmed) {
      const command = make("code", "", `hewer replay ${folderOfThePage()} ${unfilmed.howToFilm}`);
      words.push(lost ? "To film it again, run " : "Not filmed yet. For the video, run ", command, " and reload this page.");
    }
    byId("unfilmed").replaceChildren(...words);
  }

  offerSpeeds() {
    if (this.speedChosen) return;
    const filmed = this.panes.map((pane) => pane.screen?.ticksAFrame).filter(Boolean);
    const brisk = SPEEDS.find((speed) => this.length / speed / TICKS_A_SECOND <= SECONDS_WITHOUT_VIDEO) ?? SPEEDS.at(-1);
    const natural = filmed.length ? (Math.max(...filmed) * this.index.fps) / TICKS_A_SECOND : brisk;
    const speeds = [...new Set([...SPEEDS, natural])].sort((a, b) => a - b);
    byId("speed").replaceChildren(...speeds.map((speed) => new Option(`${speed}×`, speed, false, speed === natural)));
  }

  turnTo(episode) {
    this.focus = episode;
    this.list.mark(this.index.episodes[episode.place]);
    this.log = new DecisionLog(episode, this.sharedTexts, (tick, decision) => this.seek(episode, tick, decision));
    setText(byId("goal"), episode.goal);
    for (const pane of this.panes) pane.element.classList.toggle("focus", pane.episode === episode);
    const facts = Object.entries(episode.facts).map(([title, text]) => (
      make("details", { open: ["Traceback", "Program"].includes(title) }, make("summary", "", title), make("pre", "", text))
    ));
    byId("facts").replaceChildren(...episode.notes.map((note) => make("p", "note", note)), ...facts);
  }

  seek(episode, tick, decision = null) {
    if (episode !== this.focus) this.turnTo(episode);
    if (decision) this.play(false);
    this.tick = this.exactTick = Math.min(Math.max(tick, 0), this.length);
    this.clicked = decision;
    this.show();
  }

  show() {
    if (!this.focus) return;
    const { tick } = this;
    for (const { screen, checklist } of this.panes) {
      screen?.show(tick, this.playing ? Number(byId("speed").value) : 0);
      checklist.show(tick);
    }
    this.timeline.show(tick, this.focus);
    this.log.show(tick, this.clicked);
    setText(byId("clock"), `${gameTime(tick)} of ${gameTime(this.length)}`);
    setText(byId("tick"), `tick ${grouped(tick)}`);
  }

  play(wanted) {
    cancelAnimationFrame(this.nextFrame);
    this.playing = wanted;
    setText(byId("play"), wanted ? "Pause" : "Play");
    if (!wanted) return this.show();
    if (this.tick >= Math.min(this.length, this.focus.ticks)) this.tick = this.exactTick = 0;
    this.clicked = null;
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      const seconds = Math.min((now - before) / 1000, 0.5); // a hidden tab gets no frames, and should not skip ahead
      before = now;
      this.exactTick = Math.min(this.exactTick + seconds * TICKS_A_SECOND * Number(byId("speed").value), this.length);
      this.tick = Math.floor(this.exactTick);
      if (this.tick >= this.length) return this.play(false);
      this.show();
      this.nextFrame = requestAnimationFrame(advance);
    };
    advance();
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select, input:not([type=range])")) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === " " && !event.target.matches("button, summary")) this.play(!this.playing);
    else if (step && event.target !== byId("scrubber")) {
      const decision = this.focus.decisions[(this.log.decision?.index ?? 0) + step];
      if (decision) this.seek(this.focus, decision.start, decision);
    } else return;
    event.preventDefault();
  }
}

function complain(what, error) {
  setText(byId("viewer-fault"), `${what} (${error.message}). Write the page again with hewer report, or try a newer browser.`);
  byId("viewer-fault").hidden = false;
}

async function startViewer() {
  const [index, sharedTexts] = await Promise.all([unpack("viewer-index"), unpack("viewer-shared")]);
  if (!index.episodes.length) return;
  byId("viewer").hidden = false;
  const stage = new Stage(index, sharedTexts);
  const followLink = async () => {
    const key = new URLSearchParams(location.hash.slice(1)).get("episode");
    const entry = index.episodes.find((one) => one.key === key);
    if (entry) await stage.open(entry);
    if (entry) byId("viewer").scrollIntoView();
    return entry;
  };
  addEventListener("hashchange", followLink);
  const { entries } = stage.list;
  if (!(await followLink())) await stage.open(entries.find((entry) => entry.video) ?? entries[0]);
  if (location.hash === "#viewer") byId("viewer").scrollIntoView();
}

startViewer().catch((error) => complain("The episodes could not be opened", error));
