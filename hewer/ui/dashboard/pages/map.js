// The land from above, with home and the bots on it.

import { address, colourOf } from "./shared.js";

const SIDES = [6, 8, 12, 16, 24, 32, 48, 64];
let land = null;
let scene = null;
let asked = -Infinity;

function squareAround(points) {
  const bounds = (axis) => [Math.min, Math.max].map((pick) => pick(...points.map((point) => point[axis] / 16)));
  const [[x0, x1], [z0, z1]] = [bounds(0), bounds(2)];
  const side = SIDES.find((n) => n >= Math.max(x1 - x0, z1 - z0) + 3) ?? 64;
  return { west: Math.round((x0 + x1 - side) / 2), north: Math.round((z0 + z1 - side) / 2), side };
}

function fetchLand(points) {
  const square = squareAround(points);
  const image = new Image();
  const done = () => (asked = performance.now());
  const own = scene;
  asked = Infinity;
  image.onload = () => {
    if (own !== scene) return;
    land = { ...square, image };
    done();
  };
  image.onerror = done;
  image.src = address("/map.png", { ...square, at: Date.now() });
}

function label(pen, text, x, y) {
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

export function drawMap(canvas, status) {
  const pen = canvas.getContext("2d");
  if (status.scene !== scene) {
    [scene, land, asked] = [status.scene, null, -Infinity];
    pen.clearRect(0, 0, canvas.width, canvas.height);
  }
  if (performance.now() - asked > 3000) fetchLand([status.home, ...status.bots.map((bot) => bot.pos)]);
  if (!land) return;
  const scale = canvas.width / (16 * land.side);
  const letters = Math.max(24, (11 * canvas.width) / Math.max(Math.min(canvas.clientWidth, canvas.clientHeight), 120));
  const at = ([x, , z]) => [(x - 16 * land.west) * scale, (z - 16 * land.north) * scale];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { imageSmoothingEnabled: false, font: `bold ${letters}px system-ui, sans-serif`, lineJoin: "round" });
  pen.drawImage(land.image, 0, 0, canvas.width, canvas.height);
  Object.assign(pen, { fillStyle: "#fff", strokeStyle: "#0b0f14", lineWidth: 5 });
  label(pen, `${16 * land.side} blocks across`, 12, canvas.height - 14);
  const [x, z] = at(status.home);
  pen.strokeRect(x - 7, z - 7, 14, 14);
  pen.fillRect(x - 7, z - 7, 14, 14);
  status.bots.forEach((bot, index) => {
    const arrow = new Path2D("M0 15L-10 -11L0 -5L10 -11Z");
    pen.save();
    pen.translate(...at(bot.pos));
    pen.fillStyle = colourOf(index);
    label(pen, bot.name[0], 14, -8);
    pen.rotate((bot.yaw * Math.PI) / 180);
    pen.stroke(arrow);
    pen.fill(arrow);
    pen.restore();
  });
}
