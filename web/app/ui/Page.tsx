import { type ReactNode, useEffect } from 'react';
import { Store } from './store';

/** The part of the tab's title that the page chooses. */
export const pageTitle = new Store('');

export function usePageTitle(title: string): void {
  useEffect(() => pageTitle.set(title), [title]);
}

export function Page({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  usePageTitle(title);
  return (
    <div className="page">
      <header className="row page-head">
        <h1 className="grow">{title}</h1>
        {actions}
      </header>
      {children}
    </div>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="section" aria-label={title}>
      <div className="row wrap section-head">
        <h2 className="clip">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}
