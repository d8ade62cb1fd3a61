import { Store, useStore } from './store';

export const visible = new Store(!document.hidden);
document.addEventListener('visibilitychange', () => visible.set(!document.hidden));

export const useIsVisible = (): boolean => useStore(visible);
