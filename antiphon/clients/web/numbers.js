// Figures as people read them. A figure that is not known yet is a dash.

export const fixed = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "–");
export const milliseconds = (ms) => (Number.isFinite(ms) ? `${Math.round(ms)} ms` : "–");
export const minutes = (s) => `${Math.floor(s / 60)}:${String(Math.floor(s % 60)).padStart(2, "0")}`;

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;

export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
