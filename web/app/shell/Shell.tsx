import { Compass, WifiOff } from 'lucide-react';
import { Component, lazy, type ReactNode, Suspense, useEffect } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { attention, connection, followFleet } from '../api/fleet';
import { FleetPage } from '../fleet/FleetPage';
import { pageTitle } from '../ui/Page';
import { Empty, Failure, Loading } from '../ui/states';
import { useStore } from '../ui/store';
import { Toasts } from '../ui/toasts';
import { overlay } from './overlays';
import { Sidebar } from './Sidebar';
import { useShortcuts } from './shortcuts';
import './shell.css';

const WorkspacePage = lazy(() => import('../workspace/WorkspacePage'));
const HistoryPage = lazy(() => import('../history/HistoryPage'));
const SessionPage = lazy(() => import('../history/SessionPage'));
const UsagePage = lazy(() => import('../usage/UsagePage'));
const SavedPage = lazy(() => import('../saved/SavedPage'));
const DevicesPage = lazy(() => import('../devices/DevicesPage'));
const CreateDialog = lazy(() => import('../create/CreateDialog'));
const Palette = lazy(() => import('./Palette'));

export function Shell() {
  const [location] = useLocation();
  useEffect(followFleet, []);
  useShortcuts();
  return (
    <div className="shell">
      <TabTitle />
      <Sidebar />
      <main>
        <OfflineBanner />
        <Boundary place={location}>
          <Suspense fallback={<Loading what="the page" />}>
            <Switch>
              <Route path="/" component={FleetPage} />
              <Route<{ id: string }> path="/w/:id/:tab?/:thread?">
                {(params) => <WorkspacePage key={params.id} {...params} />}
              </Route>
              <Route path="/history" component={HistoryPage} />
              <Route path="/history/:id">{({ id }) => <SessionPage key={id} id={id} />}</Route>
              <Route path="/usage" component={UsagePage} />
              <Route path="/saved" component={SavedPage} />
              <Route path="/devices" component={DevicesPage} />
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
          </Suspense>
          <Suspense>
            <Overlay />
          </Suspense>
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
        Offline, so what you see may be old. Reconnecting; if Grove has stopped, run <code>grove web</code>.
      </span>
    </div>
  );
}

/** Keeps a page that fails to load or to draw from taking the whole app with it. */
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
