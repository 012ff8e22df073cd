// The list of episodes, by cause. Only a page of each group is built, so that a run of any size stays quick.

const PAGE_OF_EPISODES = 30;
const GROUPS_OPEN_AT_FIRST = 8;

class EpisodeList {
  constructor(entries, choose) {
    this.entries = entries;
    this.choose = choose;
    this.current = null;
    const names = [...new Set(entries.map((entry) => entry.name))];
    byId("only").append(new Option("Everyone", ""), ...names.map((name) => new Option(name, name)));
    byId("only").hidden = names.length < 2;
    byId("filters").hidden = entries.length <= 8;
    byId("viewer").classList.toggle("unlisted", new Set(entries.map((entry) => entry.world)).size < 2);
    byId("find").oninput = byId("only").onchange = () => this.build();
    byId("previous").onclick = () => this.step(-1);
    byId("next").onclick = () => this.step(1);
    this.build();
  }

  matches() {
    const words = byId("find").value.toLowerCase().split(/\s+/).filter(Boolean);
    const only = byId("only").value;
    return this.entries.filter((entry) => {
      const text = `${entry.world} ${entry.name} ${entry.group} ${entry.ending}`.toLowerCase();
      // A number finds that seed, and not every seed that contains it.
      const has = (word) => (/^\d+$/.test(word) ? entry.world.split(/[ ,:]+/).includes(word) : text.includes(word));
      return (!only || entry.name === only) && words.every(has);
    });
  }

  build() {
    this.listed = this.matches();
    this.groups = new Map();
    for (const entry of this.listed) {
      const key = `${entry.won} ${entry.group}`;
      if (!this.groups.has(key)) this.groups.set(key, { members: [], first: 0 });
      this.groups.get(key).members.push(entry);
    }
    const boxes = [...this.groups.values()].map((group, place) => this.box(group, place < GROUPS_OPEN_AT_FIRST));
    byId("groups").replaceChildren(...(boxes.length ? boxes : [make("p", "note", "No episode matches.")]));
    this.mark(this.current, false);
  }

  box(group, open) {
    const [sample] = group.members;
    const heading = make("summary", "", make("b", toneOf(sample), grouped(group.members.length)), make("span", "", sample.group));
    group.body = make("div", "members");
    group.box = make("details", { open }, heading, group.body);
    group.box.ontoggle = () => group.box.open && !group.body.firstChild && this.fill(group);
    if (open) this.fill(group);
    return group.box;
  }

  fill(group) {
    const { members, first } = group;
    const last = Math.min(first + PAGE_OF_EPISODES, members.length);
    const turn = (text, to) => make("button", { className: "more", onclick: () => this.fill(Object.assign(group, { first: to })) }, text);
    group.body.replaceChildren(...[
      first > 0 && turn(`${grouped(first)} earlier`, first - PAGE_OF_EPISODES),
      ...members.slice(first, last).map((entry) => this.row(entry)),
      last < members.length && turn(`${grouped(members.length - last)} more`, last),
    ].filter(Boolean));
  }

  row(entry) {
    const share = entry.won === false && entry.progress ? `${Math.round(100 * entry.progress)}% done · ` : "";
    const button = make(
      "button", { className: "entry", title: entry.ending, onclick: () => this.choose(entry) },
      make("span", "", entry.world, entry.name && make("small", "", entry.name)),
      entry.video && make("i", { className: "filmed", title: "It has a video" }),
      make("small", "", share + gameTime(entry.ticks)),
    );
    button.dataset.key = entry.key;
    button.setAttribute("aria-current", entry === this.current);
    return button;
  }

  mark(entry, show = true) {
    this.current = entry;
    const place = this.listed.indexOf(entry);
    byId("previous").disabled = place <= 0;
    byId("next").disabled = place === this.listed.length - 1;
    const group = place >= 0 && this.groups.get(`${entry.won} ${entry.group}`);
    if (group && show) {
      const first = Math.floor(group.members.indexOf(entry) / PAGE_OF_EPISODES) * PAGE_OF_EPISODES;
      if (first !== group.first || !group.body.firstChild) this.fill(Object.assign(group, { first }));
      group.box.open = true;
    }
    for (const button of byId("groups").querySelectorAll(".entry")) {
      const isCurrent = button.dataset.key === entry?.key;
      button.setAttribute("aria-current", isCurrent);
      if (isCurrent && show) reveal(byId("groups"), button, 60);
    }
  }

  step(by) {
    const entry = this.listed[this.listed.indexOf(this.current) + by];
    if (entry) this.choose(entry);
  }
}
