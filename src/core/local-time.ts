/** A moment in this machine's time zone, as `2026-01-31 14:05`. */
export function localTime(ms: number): string {
  return new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

/** Local days begin at a multiple of this: an hour, or a quarter of one in zones such as India's. */
export function dayBoundaryMs(): number {
  const year = new Date().getFullYear();
  const isWholeHours = [0, 6].every((month) => new Date(year, month).getTimezoneOffset() % 60 === 0);
  return isWholeHours ? 3_600_000 : 900_000;
}
