import { X } from 'lucide-react';
import { refusalOf } from '../api/refusal';
import { sentence } from './format';
import { Store, useStore } from './store';

interface Toast {
  id: number;
  text: string;
  action?: { label: string; run: () => void };
}

const SHOWN_MS = 12_000;
const toasts = new Store<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((shown) => shown.id !== id));

export function toast(text: string, action?: Toast['action']): void {
  const id = ++lastId;
  toasts.set([...toasts.get().slice(-2), { id, text, action }]);
  setTimeout(() => dismiss(id), SHOWN_MS);
}

export function toastFailure(error: unknown): void {
  const { message, hint } = refusalOf(error);
  toast(hint ? `${sentence(message)}\n${sentence(hint)}` : sentence(message));
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(toasts).map(({ id, text, action }) => (
        <div key={id} className="toast row">
          <span className="grow">{text}</span>
          {action && (
            <button
              type="button"
              className="button"
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.label}
            </button>
          )}
          <button
            type="button"
            className="button quiet icon"
            aria-label="Dismiss"
            onClick={() => dismiss(id)}
          >
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
