import { useEffect } from 'react';
import { navigate } from '../hosts/place';
import { openCreate, openPalette, overlay } from './overlays';

function focusWorkspace(step: number): void {
  const links = [...document.querySelectorAll<HTMLElement>('main [data-workspace]')];
  const current = links.findIndex((link) =>
    (link.closest('article') ?? link).contains(document.activeElement),
  );
  links[current < 0 ? 0 : current + step]?.focus();
}

const PLAIN_KEYS: Record<string, () => void> = {
  n: openCreate,
  f: () => navigate('/'),
  j: () => focusWorkspace(1),
  k: () => focusWorkspace(-1),
  '/': () => document.querySelector<HTMLElement>('[data-search]')?.focus(),
};

function actionFor(event: KeyboardEvent): (() => void) | undefined {
  const target = event.target as Element;
  if (overlay.get() || target.closest('dialog, .xterm') || event.altKey) return undefined;
  if (event.metaKey || event.ctrlKey) return event.key === 'k' ? openPalette : undefined;
  return target.matches('input, textarea, select') ? undefined : PLAIN_KEYS[event.key];
}

export function useShortcuts(): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const action = actionFor(event);
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
