import { Store } from '../ui/store';

/** What the create form starts with. */
export interface CreateSeed {
  cwd?: string;
  resume?: { sessionId: string; kind: string; title: string };
}

type Overlay = { kind: 'palette' } | { kind: 'create'; seed: CreateSeed };

export const overlay = new Store<Overlay | undefined>(undefined);

export const openCreate = (seed: CreateSeed = {}) => overlay.set({ kind: 'create', seed });
export const openPalette = () => overlay.set({ kind: 'palette' });
export const closeOverlay = () => overlay.set(undefined);
