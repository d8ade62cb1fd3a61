import { routeTable } from '../generated/api.js';
import { refusal } from './refusal.js';
import { encodeQuery } from './validate.js';

export type RouteName = keyof typeof routeTable;
export type Route<N extends RouteName = RouteName> = (typeof routeTable)[N];

/** The names in braces in a path. */
export type ParamsIn<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParamsIn<Rest>
  : never;

export const routes: readonly Route[] = Object.values(routeTable);

const parameterName = (part: string) => (part.startsWith('{') ? part.slice(1, -1) : undefined);

/** A URL parser would fold these into the path around them, and so reach another route. */
const isUnusable = (value: string) => value === '' || value === '.' || value === '..';

/** The route that serves a request, with its path's parameters decoded. A fixed word beats a parameter. */
export function matchRoute(
  method: string,
  pathname: string,
): { route: Route; params: Record<string, string> } | undefined {
  const parts = pathname.split('/');
  const matches = routes.flatMap((route) => {
    const params = route.method === method ? paramsOf(route.path.split('/'), parts) : undefined;
    return params ? [{ route, params }] : [];
  });
  return matches.sort((a, b) => Object.keys(a.params).length - Object.keys(b.params).length)[0];
}

function paramsOf(pattern: string[], parts: string[]): Record<string, string> | undefined {
  if (pattern.length !== parts.length) return undefined;
  const params: Record<string, string> = {};
  for (const [index, expected] of pattern.entries()) {
    const [name, part] = [parameterName(expected), parts[index] ?? ''];
    if (name === undefined) {
      if (part !== expected) return undefined;
      continue;
    }
    const value = decoded(part);
    if (isUnusable(value)) return undefined;
    params[name] = value;
  }
  return params;
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return '';
  }
}

/** A route's path and query string. Throws a `Refusal` for a parameter that cannot stand in a path. */
export function routePath(name: RouteName, params: Record<string, string> = {}, query: object = {}): string {
  const path = routeTable[name].path.split('/').map((part) => {
    const parameter = parameterName(part);
    if (parameter === undefined) return part;
    const value = params[parameter] ?? '';
    if (isUnusable(value)) throw refusal('invalid_request', `${parameter}: must not be empty, "." or ".."`);
    return encodeURIComponent(value);
  });
  const search = encodeQuery(query);
  return path.join('/') + (search && `?${search}`);
}
