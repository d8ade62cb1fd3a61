import { Store } from './store';

const THEMES = ['system', 'light', 'dark'] as const;
const KEY = 'grove.theme';

export const theme = new Store(THEMES.find((name) => name === localStorage.getItem(KEY)) ?? 'system');
document.documentElement.dataset.theme = theme.get();

export function nextTheme(): void {
  const next = THEMES[THEMES.indexOf(theme.get()) + 1] ?? 'system';
  localStorage.setItem(KEY, next);
  document.documentElement.dataset.theme = next;
  theme.set(next);
}
