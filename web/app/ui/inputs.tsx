import { Search } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';

interface ControlProps {
  id: string;
  className: string;
  'aria-invalid': boolean;
  'aria-describedby': string | undefined;
}

/** A label, a control and the control's error, tied together for screen readers. */
export function Field(props: {
  label: string;
  error?: string;
  children: (control: ControlProps) => ReactNode;
}) {
  const id = useId();
  const errorId = props.error ? `${id}-error` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      {props.children({ id, className: 'input', 'aria-invalid': !!errorId, 'aria-describedby': errorId })}
      {errorId && (
        <p id={errorId} className="field-error" role="alert">
          {props.error}
        </p>
      )}
    </div>
  );
}

export function SearchBox({ label, ...input }: { label: string } & ComponentProps<'input'>) {
  return (
    <div className="search-box grow">
      <Search />
      <input className="input" type="search" aria-label={label} placeholder={label} data-search {...input} />
    </div>
  );
}

export function Segments<T extends string>(props: {
  label: string;
  value: T;
  options: readonly { value: T; label: string; count?: number }[];
  onChange: (value: T) => void;
}) {
  return (
    <fieldset className="segments" aria-label={props.label}>
      {props.options.map(({ value, label, count }) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
          {count !== undefined && <span className="numeric"> {count}</span>}
        </button>
      ))}
    </fieldset>
  );
}

/** A bar that repeats a figure given in words beside it. */
export function Meter({ share, width = '100%' }: { share: number; width?: number | string }) {
  return (
    <span className="meter" style={{ width }} aria-hidden>
      <span style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
    </span>
  );
}
