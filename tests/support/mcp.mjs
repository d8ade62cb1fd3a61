// The official TypeScript MCP client, connected to `grove mcp serve` in a world.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { GROVE } from './world.mjs';

export const BEARER = 'a-bearer-for-this-test';

/** Resolves with `{ client, call, refusal }`. The last two take a tool's name without its prefix. */
async function connect(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  const expecting =
    (isError) =>
    async (name, args = {}) => {
      const result = await client.callTool({ name: `grove_${name}`, arguments: args });
      assert.equal(result.isError, isError, result.content[0].text);
      assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
      return isError ? result.structuredContent.detail : result.structuredContent;
    };
  return { client, call: expecting(false), refusal: expecting(true) };
}

export async function overStdio(t, world, flags = [], env = {}) {
  const server = { command: GROVE, args: ['mcp', 'serve', ...flags], env: { ...world.env, ...env } };
  const connected = await connect(new StdioClientTransport(server));
  t.after(() => connected.client.close());
  return connected;
}

/** Resolves with `{ url, child }`. */
export async function serveHttp(world, flags = []) {
  const env = { ...world.env, GROVE_MCP_TOKEN: BEARER };
  const child = world.spawnGrove(['mcp', 'serve', '--transport', 'http', '--port', '0', ...flags], { env });
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), once(child, 'close')]);
  return { url: new URL(url), child };
}

export function overHttp(url, bearer) {
  const headers = bearer ? { authorization: `Bearer ${bearer}` } : {};
  return connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));
}
