import { useSearchParams } from 'wouter';

/** A page's filters, kept in its address so that they survive a reload and can be linked to. */
export function useUrlState(): [
  URLSearchParams,
  (changes: Record<string, string | null | undefined>) => void,
] {
  const [params, setParams] = useSearchParams();
  const change = (changes: Record<string, string | null | undefined>) => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setParams(next, { replace: true });
  };
  return [params, change];
}
