// Each user agent also names those that it descends from, so the order matters.
const BROWSERS = {
  Edge: /Edg/,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrome|CriOS/,
  Safari: /Safari|AppleWebKit/,
};
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Mac: /Mac/,
  Windows: /Windows/,
  Linux: /Linux/,
};

const find = (names: Record<string, RegExp>) =>
  Object.entries(names).find(([, sign]) => sign.test(navigator.userAgent))?.[0];

/** Such as "Safari on iPhone". */
export const deviceName = (): string =>
  [find(BROWSERS) ?? 'Browser', find(SYSTEMS)].filter(Boolean).join(' on ');
