/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}

/**
 * The first item with each key.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function uniqueBy(items, keyOf) {
  return Array.from(groupBy(items, keyOf).values(), ([first]) => first);
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number[]} values */
export function geometricMean(values) {
  return Math.exp(sum(values.map(Math.log)) / values.length);
}
