export { limits, routeTable, type WireTypes } from '../generated/api.js';
export type * from '../pkg/wire.js';
export { type Call, type Client, type ClientOptions, createClient, type Page } from './client.js';
export { eventData } from './events.js';
export { applyEvent, mergeTurns, nextTurnsQuery, windowTurns } from './follow.js';
export { isRefusal, refusalStatus, retryCanHelp } from './refusal.js';
export { matchRoute, type Route, type RouteName, routePath, routes } from './routes.js';
export { parse, parseQuery, validate, validateQuery, validateValue, type WireType } from './validate.js';
