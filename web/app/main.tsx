import './ui/base.css';
import './ui/controls.css';
import './ui/theme';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router, useLocation } from 'wouter';
import { SIGN_IN_PAGE } from '../protocol';
import { signedIn } from './api/client';
import { queries } from './api/queries';
import { acrossHosts, BASE } from './hosts/place';
import { Shell } from './shell/Shell';
import { deferred } from './ui/deferred';
import { useStore } from './ui/store';

const SignInPage = deferred(() => import('./sign-in/SignInPage'));

function App() {
  const [location] = useLocation();
  return useStore(signedIn) && location !== SIGN_IN_PAGE ? <Shell /> : <SignInPage />;
}

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Router base={BASE} aroundNav={acrossHosts}>
      <App />
    </Router>
  </QueryClientProvider>,
);
