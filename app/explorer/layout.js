// Where the map's words go. WebCola does the work; its script defines the global `cola`.
// Points are given as two arrays, one for each axis.

import { scale } from "./dom.js";
import { dot, project, unit } from "./vectors.js";
import "./vendor/webcola/cola.min.js";

const { Descent, Rectangle, Solver, Variable, generateYConstraints, makeEdgeBetween, removeOverlaps } = globalThis.cola;
const STEPS = 100;
const ROUNDS = 12;
const COVERED = 0.36; // the most of the map that labels should take up

const centred = (x, y, [across, down]) => new Rectangle(x - across / 2, x + across / 2, y - down / 2, y + down / 2);

/** Points on the principal plane. The projection is linear, so parallel differences stay parallel, as analogies need. */
export const byDirection = (vectors) => project(vectors.map(unit));

/** Points whose distances are as close as can be to the cosine distances. A projection would pile up each cluster. */
export function byDistance(vectors) {
  const units = vectors.map(unit);
  const distances = units.map((a, row) => units.map((b, column) => (row === column ? 0 : Math.max(0.05, 1 - dot(a, b)))));
  const descent = new Descent(project(units), distances);
  for (let step = 0; step < STEPS && units.length > 2; step++) descent.rungeKutta();
  return descent.x;
}

/**
 * A box of each size, near its point, inside the width, and clear of all the others. The height is what that takes.
 * Boxes also keep off the `arrows`, which are pairs of indexes, where there is room.
 */
export function arrange(points, sizes, arrows, width) {
  const area = sizes.reduce((sum, [across, down]) => sum + across * down, 0);
  const height = Math.max(area / COVERED / width, Math.min(440, 80 + 40 * sizes.length));
  const [long, short] = points.map((axis) => axis.map(scale(axis, 0, 1)));
  const [xs, ys] = width > height ? [long, short] : [short, long];
  const [wide, tall] = [0, 1].map((side) => Math.min(width / 3, Math.max(...sizes.map((size) => size[side]))));
  const boxes = sizes.map((size, at) => centred(wide / 2 + xs[at] * (width - wide), tall / 2 + ys[at] * (height - tall), size));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [from, to] of arrows) clearPath(boxes[from], boxes[to], boxes);
    removeOverlaps(boxes);
    for (const box of boxes) box.setXCentre(Math.max(box.width() / 2, Math.min(width - box.width() / 2, box.cx())));
  }
  const rows = boxes.map((box) => new Variable(box.cy())); // overlaps that the sides caused are solved up and down
  new Solver(rows, generateYConstraints(boxes, rows)).solve();
  const top = Math.min(0, ...boxes.map((box, at) => rows[at].position() - box.height() / 2));
  boxes.forEach((box, at) => box.setYCentre(rows[at].position() - top));
  return { boxes, height: Math.max(height, ...boxes.map((box) => box.Y)) };
}

/** Move each box that lies on the line between two others to the nearer side of it. */
function clearPath(from, to, boxes) {
  const [dx, dy] = unit([to.cx() - from.cx(), to.cy() - from.cy()]);
  for (const box of boxes) {
    if (box === from || box === to || !box.lineIntersections(from.cx(), from.cy(), to.cx(), to.cy()).length) continue;
    const offset = (box.cy() - from.cy()) * dx - (box.cx() - from.cx()) * dy;
    const clear = (Math.abs(dy) * box.width() + Math.abs(dx) * box.height()) / 2 + 1;
    const step = (offset < 0 ? -clear : clear) - offset;
    box.setXCentre(box.cx() - step * dy);
    box.setYCentre(box.cy() + step * dx);
  }
}

/** The line from the edge of one label to the edge of another. Each is given by its box and its own size. */
export function between(...ends) {
  const [from, to] = ends.map(({ box, size }) => centred(box.cx(), box.cy(), size).inflate(2));
  const { sourceIntersection: start, targetIntersection: end } = makeEdgeBetween(from, to, 0);
  return { x1: start.x, y1: start.y, x2: end.x, y2: end.y };
}
