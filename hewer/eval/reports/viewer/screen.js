// The picture of an episode at a tick: its video, or else its path from above.

const DRIFT_SECONDS = 0.3;
const PLAYBACK_RATES = [1 / 16, 16];

class VideoScreen {
  constructor(episode, fps, ready, failed) {
    this.episode = episode;
    this.fps = fps;
    const { address } = episode.video;
    this.blob = address ? null : URL.createObjectURL(blobOf(`video-${episode.place}`, "video/mp4"));
    this.element = make("video", { muted: true, playsInline: true, preload: "auto", src: address || this.blob });
    this.element.onloadedmetadata = () => {
      this.frames = Math.max(Math.round(this.element.duration * fps) - episode.video.heldFrames, 1);
      this.ticksAFrame = Math.max(Math.ceil(episode.ticks / this.frames), 1);
      ready();
    };
    this.element.onerror = failed;
    // A seek that is asked for during another would cancel it, and a dragged video would never show a frame.
    this.element.onseeked = () => this.wanted && this.show(...this.wanted);
  }

  // The first frame after a tick, whose caption is therefore that of a decision made on the tick.
  secondsAt(tick) {
    const frame = tick >= this.episode.ticks ? this.frames : Math.min(tick && Math.floor(tick / this.ticksAFrame) + 1, this.frames - 1);
    return Math.min((frame + 0.5) / this.fps, this.element.duration - 0.5 / this.fps);
  }

  // `speed` is in multiples of real time, and 0 while the timeline is paused.
  show(tick, speed) {
    const video = this.element;
    this.wanted = [tick, speed];
    if (!this.frames || video.seeking) return;
    const rate = (speed * TICKS_A_SECOND) / (this.ticksAFrame * this.fps);
    const runs = tick < this.episode.ticks && rate >= PLAYBACK_RATES[0] && rate <= PLAYBACK_RATES[1];
    if (!runs) video.pause();
    else if (video.playbackRate !== rate) video.playbackRate = rate;
    const seconds = this.secondsAt(tick);
    const allowed = runs ? DRIFT_SECONDS * Math.max(rate, 1) : 0.4 / this.fps;
    // A server that cannot send part of a file refuses a seek, which must not be asked for again and again.
    if (Math.abs(video.currentTime - seconds) <= allowed) this.sought = null;
    else if (this.sought !== seconds) video.currentTime = this.sought = seconds;
    if (runs && video.paused) video.play().catch(() => {});
  }

  close() {
    this.element.onerror = this.element.onseeked = this.element.onloadedmetadata = null;
    this.element.removeAttribute("src");
    this.element.load();
    if (this.blob) URL.revokeObjectURL(this.blob);
  }
}

class MapScreen {
  // All the maps of a world have one scale, so that their paths can be compared.
  constructor(episode, partners) {
    this.episode = episode;
    this.element = make("canvas", { width: 640, height: 360 });
    this.element.setAttribute("role", "img");
    this.element.setAttribute("aria-label", "The player's path, from above");
    const { home, target } = episode.places;
    const points = [home, target ?? home, ...partners.flatMap((one) => one.samples.map((sample) => sample.pos))];
    const span = (axis) => [Math.min, Math.max].map((pick) => pick(...points.map((point) => point[axis])));
    const [[west, east], [north, south]] = [span(0), span(2)];
    this.centre = [(west + east) / 2, (north + south) / 2];
    this.scale = Math.min(540 / Math.max(east - west, 12), 250 / Math.max(south - north, 12));
  }

  at([x, , z]) {
    return [320 + (x - this.centre[0]) * this.scale, 170 + (z - this.centre[1]) * this.scale];
  }

  positionAt(tick) {
    const { samples } = this.episode;
    const place = Math.max(lastBy(samples, tick, "tick"), 0);
    const [from, to] = [samples[place], samples[place + 1] ?? samples[place]];
    const share = to.tick > from.tick ? (tick - from.tick) / (to.tick - from.tick) : 0;
    return from.pos.map((part, axis) => part + share * (to.pos[axis] - part));
  }

  line(pen, points, colour, width) {
    pen.beginPath();
    for (const point of points) pen.lineTo(...this.at(point));
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round", lineCap: "round" });
    pen.stroke();
  }

  dot(pen, point, colour, radius, text) {
    const [x, y] = this.at(point);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
    if (text) pen.fillText(text, x + 12, y - 10);
  }

  grid(pen) {
    const blocks = 2 ** Math.max(Math.ceil(Math.log2(28 / this.scale)), 0);
    const step = blocks * this.scale;
    const [x0, y0] = this.at([0, 0, 0]);
    pen.fillStyle = "#ffffff12";
    for (let x = ((x0 % step) + step) % step; x < 640; x += step) pen.fillRect(x, 0, 1, 360);
    for (let y = ((y0 % step) + step) % step; y < 360; y += step) pen.fillRect(0, y, 640, 1);
    return blocks;
  }

  show(tick) {
    const { samples, places, turns } = this.episode;
    const pen = this.element.getContext("2d");
    const small = this.element.clientWidth < 300;
    // It is drawn in units of 640 by 360, at the screen's own resolution.
    const pixels = Math.round(Math.max(this.element.clientWidth, 160) * devicePixelRatio);
    if (this.element.width !== pixels) Object.assign(this.element, { width: pixels, height: Math.round((pixels * 9) / 16) });
    pen.setTransform(pixels / 640, 0, 0, pixels / 640, 0, 0);
    Object.assign(pen, { fillStyle: "#18222d", font: `${Math.max(17, 6400 / Math.max(this.element.clientWidth, 160))}px system-ui, sans-serif`, textAlign: "left" });
    pen.fillRect(0, 0, 640, 360);
    const blocks = this.grid(pen);
    if (places.protected) this.dot(pen, places.home, "#ff867022", places.protected * this.scale);
    const here = this.positionAt(tick);
    this.line(pen, samples.map((sample) => sample.pos), "#ffffff38", 2);
    this.line(pen, [...samples.filter((sample) => sample.tick <= tick).map((sample) => sample.pos), here], "#6cb2f5", 4);
    this.dot(pen, places.home, "#e4e9ee", 6, "start");
    if (places.target && String(places.target) !== String(places.home)) this.dot(pen, places.target, "#e3b341", 6, "target");
    for (const turn of turns.filter((one) => one.holds && one.start <= tick)) {
      this.dot(pen, this.positionAt(turn.start), turn.tone === "bad" ? "#ff8670" : "#66c984", 7);
    }
    this.dot(pen, here, "#fff", 9);
    this.dot(pen, here, "#2f81d6", 6);
    pen.fillStyle = "#aab6c3";
    pen.fillText(`at (${here.map(Math.floor).join(", ")})`, 12, 346);
    if (small) return;
    pen.textAlign = "right";
    pen.fillText(`from above · a square is ${counted(blocks, "block")}`, 628, 346);
    if (places.protected) pen.fillText("the red circle is protected", 628, 26);
  }

  close() {}
}
