import { ChevronLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { usePageTitle } from './Page';
import './detail.css';

interface Props {
  title: string;
  back: { href: string; label: string };
  facts: ReactNode;
  children: ReactNode;
}

/** The top of a page about one workspace or session. Its children are the actions. */
export function DetailHead({ title, back, facts, children }: Props) {
  usePageTitle(title);
  return (
    <header className="row detail-head">
      <Link href={back.href} className="button quiet icon" aria-label={back.label}>
        <ChevronLeft />
      </Link>
      <div className="grow">
        <h1 className="clip">{title}</h1>
        <div className="row muted small detail-facts">{facts}</div>
      </div>
      {children}
    </header>
  );
}
