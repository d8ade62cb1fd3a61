/**
 * Below /on/NAME the whole app speaks of that host. Going from one host to another loads the page
 * afresh, so nothing that was read from one is ever shown as another's.
 */
import type { AroundNavHandler } from 'wouter';
import { navigate as navigateTo } from 'wouter/use-browser-location';
import { hostPrefix, splitHost } from '../../protocol';

/** The host that this page speaks of, unless that is the server's own machine. */
export const here = splitHost(location.pathname).host;
export const BASE = hostPrefix(here);

export const currentPath = (): string => splitHost(location.pathname).rest;

export const navigate: typeof navigateTo = (to, options) => navigateTo(`${BASE}${to}`, options);

export const acrossHosts: AroundNavHandler = (go, to, options) =>
  splitHost(to).host === here ? go(to, options) : location.assign(to);
