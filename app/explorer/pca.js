// Principal components by power iteration. A linear map keeps parallel differences parallel, which analogies need.

const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

function unit(vector) {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

const combine = (rows, weights) => rows[0].map((_, at) => rows.reduce((sum, row, n) => sum + weights[n] * row[at], 0));

/** Each vector's direction, as [x, y] on the plane that spreads them most. */
export function project(vectors) {
  let rows = vectors.map(unit);
  const mean = combine(rows, rows.map(() => 1 / rows.length));
  rows = rows.map((row) => row.map((value, at) => value - mean[at]));
  const [xs, ys] = [0, 1].map(() => {
    let scores = rows.map((_, n) => Math.cos(n));
    let axis;
    for (let round = 0; round < 80; round++) {
      axis = unit(combine(rows, scores));
      scores = rows.map((row) => dot(row, axis));
    }
    rows = rows.map((row, n) => row.map((value, at) => value - scores[n] * axis[at]));
    return scores.map((score) => Math.round(score * 1e6) / 1e6);
  });
  return xs.map((x, n) => [x, ys[n]]);
}
