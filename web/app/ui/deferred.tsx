import { type ComponentType, type ReactNode, useEffect } from 'react';
import { Failure, Loading } from './states';
import { Store, useStore } from './store';

/**
 * A component whose script is fetched when it is first shown, or on `preload`. React's own `lazy`
 * keeps a fallback up for at least 300 ms, which is longer than any of these take to arrive.
 */
export function deferred<Props extends object>(
  fetchModule: () => Promise<{ default: ComponentType<Props> }>,
  meanwhile: ReactNode = <Loading what="the page" />,
) {
  const loaded = new Store<{ View?: ComponentType<Props>; error?: unknown }>({});
  const preload = () => {
    if (loaded.get().View) return;
    fetchModule().then(
      (module) => loaded.set({ View: module.default }),
      (error) => loaded.set({ error }),
    );
  };
  // biome-ignore lint/correctness/noComponentHookFactories: this runs once for each page, as a module loads
  function Deferred(props: Props) {
    const { View, error } = useStore(loaded);
    useEffect(preload, []);
    if (View) return <View {...props} />;
    // A browser remembers a failed import until the page is loaded again.
    return error ? <Failure error={error} retry={() => location.reload()} /> : meanwhile;
  }
  return Object.assign(Deferred, { preload });
}
