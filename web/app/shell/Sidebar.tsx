import { Moon, Search, Sun, SunMoon } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { attention, connection, useSnapshot } from '../api/fleet';
import { StandingIcon } from '../fleet/figures';
import { allRows, byUrgency, hrefOf } from '../fleet/standing';
import { useStore } from '../ui/store';
import { nextTheme, theme } from '../ui/theme';
import { openPalette } from './overlays';
import { PLACES } from './places';

const THEME_ICONS = { system: SunMoon, light: Sun, dark: Moon };
const CONNECTION = {
  connecting: { label: 'Connecting', tone: 'grey' },
  live: { label: 'Live', tone: 'green' },
  offline: { label: 'Offline', tone: 'red' },
};

/** A sidebar at a desk, and a tab bar on a phone. */
export function Sidebar() {
  const [location] = useLocation();
  const snapshot = useSnapshot();
  const waiting = useStore(attention);
  const { label, tone } = CONNECTION[useStore(connection)];
  const current = (href: string) =>
    location === href || location.startsWith(`${href}/`) ? 'page' : undefined;
  return (
    <nav className="sidebar" aria-label="Main">
      <Link href="/" className="row brand desk">
        <img src="/icon.svg" alt="" width={24} height={24} /> Grove
      </Link>
      <button type="button" className="row jump desk" onClick={openPalette}>
        <Search /> <span className="grow">Jump to…</span>{' '}
        <kbd>{/Mac/.test(navigator.userAgent) ? '⌘K' : 'Ctrl K'}</kbd>
      </button>
      {PLACES.map((place) => (
        <Link key={place.href} href={place.href} className="place" aria-current={current(place.href)}>
          <place.icon /> <span className="grow">{place.label}</span>
          {place.href === '/' && waiting > 0 && (
            <span className="badge" data-tone="amber">
              {waiting}
              <span className="unseen"> need you</span>
            </span>
          )}
        </Link>
      ))}
      <ul className="switcher desk">
        {location !== '/' &&
          byUrgency(allRows(snapshot)).map((row) => (
            <li key={row.state.id}>
              <Link href={hrefOf(row)} className="place" aria-current={current(hrefOf(row))}>
                <StandingIcon row={row} /> <span className="clip">{row.state.title}</span>
              </Link>
            </li>
          ))}
      </ul>
      <div className="row sidebar-foot desk">
        <span className="dot" data-tone={tone} />
        <span className="grow muted small">{label}</span>
        <ThemeButton />
      </div>
    </nav>
  );
}

export function ThemeButton() {
  const name = useStore(theme);
  const Icon = THEME_ICONS[name];
  return (
    <button
      type="button"
      className="button quiet icon"
      aria-label={`Theme: ${name}`}
      title={`Theme: ${name}`}
      onClick={nextTheme}
    >
      <Icon />
    </button>
  );
}
