export const number = (value) => value.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const share = (count, size) => (size ? count / size : 0);

export function percent(count, size = 1) {
  const value = 100 * share(count, size);
  if (value > 0 && value < 0.05) return "<0.1%";
  return `${value.toFixed(value > 0 && value < 9.95 ? 1 : 0)}%`;
}

export const stars = (value) => (value == null ? "–" : value.toFixed(2));

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const dates = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...parts });
const DAY = dates({ day: "numeric", month: "short", year: "numeric" });
const MONTH = dates({ month: "short", year: "numeric" });

export const day = (iso) => DAY.format(new Date(iso));

export const days = (first, last) => DAY.formatRange(new Date(first), new Date(last));

export function bucket(iso, unit) {
  if (unit === "year") return iso.slice(0, 4);
  return unit === "day" || unit === "week" ? day(iso) : MONTH.format(new Date(iso));
}

export function daysBefore(iso, count) {
  return new Date(Date.parse(iso) - count * 86400000).toISOString().slice(0, 10);
}
