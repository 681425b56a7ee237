import type { Settings } from "./settings.js";

export const TOKEN_KINDS = ["input", "output", "cacheRead", "cacheWrite"] as const;

/** The four counts do not overlap. `output` includes reasoning. */
export type Tokens = Record<(typeof TOKEN_KINDS)[number], number>;

/** What tokens cost in dollars by the settings' prices; null if one that is needed is missing. */
export function priceTokens(tokens: Tokens, model: string | null, prices: Settings["prices"]): number | null {
  const name = [model, model?.replace(/-\d{4}-?\d\d-?\d\d$/, "")].find((one) => one && Object.hasOwn(prices, one));
  const rates = name ? prices[name] : undefined;
  const parts = [
    [tokens.input, rates?.input],
    [tokens.output, rates?.output],
    [tokens.cacheRead, rates?.cache_read],
    [tokens.cacheWrite, rates?.cache_write],
  ] as const;
  if (parts.some(([count, rate]) => count > 0 && rate === undefined)) return null;
  return parts.reduce((sum, [count, rate = 0]) => sum + count * rate, 0) / 1e6;
}
