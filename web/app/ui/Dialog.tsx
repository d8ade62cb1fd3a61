import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';

interface Props {
  title: string;
  onClose: () => void;
  /** Leaves out the heading and the padding. */
  bare?: boolean;
  children: ReactNode;
}

/** A modal that is open while it is mounted. It first focuses the element marked `data-first`. */
export function Dialog({ title, onClose, bare, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('[data-first]')?.focus();
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className="dialog"
      aria-label={title}
      onClose={onClose}
      closedby={bare ? 'any' : undefined}
    >
      {bare ? (
        children
      ) : (
        <>
          <div className="row dialog-head">
            <h2 className="grow">{title}</h2>
            <button type="button" className="button quiet icon" aria-label="Close" onClick={onClose}>
              <X />
            </button>
          </div>
          <div className="dialog-body">{children}</div>
        </>
      )}
    </dialog>
  );
}
