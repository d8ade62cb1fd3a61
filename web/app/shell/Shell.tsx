import { Compass, WifiOff } from 'lucide-react';
import { Component, type ReactNode, useEffect } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { attention, connection, followFleet } from '../api/fleet';
import { FleetPage } from '../fleet/FleetPage';
import { HostBanner } from '../hosts/Hosts';
import { here } from '../hosts/place';
import { deferred } from '../ui/deferred';
import { pageTitle } from '../ui/Page';
import { Empty, Failure } from '../ui/states';
import { useStore } from '../ui/store';
import { Toasts } from '../ui/toasts';
import { overlay } from './overlays';
import { Sidebar } from './Sidebar';
import { useShortcuts } from './shortcuts';
import './shell.css';

const WorkspacePage = deferred(() => import('../workspace/WorkspacePage'));
const HistoryPage = deferred(() => import('../history/HistoryPage'));
const SessionPage = deferred(() => import('../history/SessionPage'));
const UsagePage = deferred(() => import('../usage/UsagePage'));
const SavedPage = deferred(() => import('../saved/SavedPage'));
const DevicesPage = deferred(() => import('../devices/DevicesPage'));
const CreateDialog = deferred(() => import('../create/CreateDialog'), null);
const Palette = deferred(() => import('./Palette'), null);

/** Long enough for the fleet to have been drawn first. */
const PRELOAD_AFTER_MS = 600;

export function Shell() {
  const [location] = useLocation();
  useEffect(followFleet, []);
  useEffect(() => {
    const likelyNext = [WorkspacePage, SessionPage, CreateDialog, Palette];
    const timer = setTimeout(() => {
      for (const view of likelyNext) view.preload();
    }, PRELOAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  useShortcuts();
  return (
    <div className="shell">
      <TabTitle />
      <Sidebar />
      <main>
        <HostBanner />
        <OfflineBanner />
        <Boundary place={location}>
          <Switch>
            <Route path="/" component={FleetPage} />
            <Route<{ id: string }> path="/w/:id/:tab?/:thread?">
              {(params) => <WorkspacePage key={params.id} {...params} />}
            </Route>
            <Route path="/history">
              <HistoryPage />
            </Route>
            <Route path="/history/:id">{({ id }) => <SessionPage key={id} id={id} />}</Route>
            <Route path="/usage">
              <UsagePage />
            </Route>
            <Route path="/saved">
              <SavedPage />
            </Route>
            <Route path="/devices">
              <DevicesPage />
            </Route>
            <Empty
              icon={Compass}
              title="There is no such page"
              action={
                <Link className="button" href="/">
                  Go to the fleet
                </Link>
              }
            />
          </Switch>

          <Overlay />
        </Boundary>
      </main>
      <Toasts />
    </div>
  );
}

function Overlay() {
  const open = useStore(overlay);
  return open && (open.kind === 'palette' ? <Palette /> : <CreateDialog seed={open.seed} />);
}

function TabTitle() {
  const [count, title] = [useStore(attention), useStore(pageTitle)];
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ''}${title ? `${title} · ` : ''}Grove`;
  }, [count, title]);
  return null;
}

function OfflineBanner() {
  if (useStore(connection) !== 'offline') return null;
  return (
    <div className="row offline" role="alert">
      <WifiOff />
      <span>
        Offline, so what you see may be old. Reconnecting;{' '}
        {here ? 'to see why, run ' : 'if Grove has stopped, run '}
        <code>{here ? 'grove hosts list' : 'grove web'}</code>.
      </span>
    </div>
  );
}

/** Keeps a page that fails to draw from taking the whole app with it. */
class Boundary extends Component<{ place: string; children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  override componentDidUpdate(before: { place: string }) {
    if (this.state.error && before.place !== this.props.place) this.setState({ error: undefined });
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <div className="page">
        <Failure error={this.state.error} retry={() => location.reload()} />
      </div>
    );
  }
}
