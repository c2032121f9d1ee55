// The little linear algebra that the page does for itself.

export const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

export function unit(vector) {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

const combine = (rows, weights) => rows[0].map((_, at) => rows.reduce((sum, row, n) => sum + weights[n] * row[at], 0));

/** The xs and ys of unit vectors on the plane that spreads them most: principal components, by power iteration. */
export function project(vectors) {
  const mean = combine(vectors, vectors.map(() => 1 / vectors.length));
  let rows = vectors.map((row) => row.map((value, at) => value - mean[at]));
  return [0, 1].map(() => {
    let scores = rows.map((_, n) => Math.cos(n));
    let axis;
    for (let round = 0; round < 80; round++) {
      axis = unit(combine(rows, scores));
      scores = rows.map((row) => dot(row, axis));
    }
    rows = rows.map((row, n) => row.map((value, at) => value - scores[n] * axis[at]));
    return scores.map((score) => Math.round(score * 1e6) / 1e6);
  });
}
