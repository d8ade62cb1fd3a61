import { parse, type TerminalControl } from '@grove/contracts';
import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { openTerminalSocket } from '../api/client';

export interface TerminalSession {
  press(keys: string): void;
  close(): void;
}

/** Draws a workspace's terminal in `element` until either side closes it. */
export function openSession(id: string, element: HTMLElement, onEnd: () => void): TerminalSession {
  const style = getComputedStyle(element);
  const terminal = new Terminal({
    fontFamily: style.getPropertyValue('--mono'),
    fontSize: element.clientWidth < 600 ? 11 : 13,
    theme: {
      background: style.getPropertyValue('--screen'),
      foreground: style.getPropertyValue('--screen-text'),
    },
    minimumContrastRatio: 4.5,
    // tmux keeps the history.
    scrollback: 0,
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(element);
  // Tab belongs to the agent, so the keyboard needs another way out.
  terminal.attachCustomKeyEventHandler((event) => {
    const leaves = event.key === 'Escape' && event.shiftKey;
    if (leaves) document.querySelector<HTMLElement>('.tabs [aria-current]')?.focus();
    return !leaves;
  });

  const wantedSize = () => fit.proposeDimensions() ?? { cols: terminal.cols, rows: terminal.rows };
  const socket = openTerminalSocket(id, wantedSize());
  socket.binaryType = 'arraybuffer';
  const send = (frame: string | Uint8Array<ArrayBuffer>) =>
    socket.readyState === WebSocket.OPEN && socket.send(frame);
  const askForSize = () =>
    send(JSON.stringify({ kind: 'resize', ...wantedSize() } satisfies TerminalControl));
  const press = (keys: string) => void send(new TextEncoder().encode(keys));

  socket.onopen = () => {
    askForSize();
    terminal.focus();
  };
  socket.onclose = onEnd;
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data !== 'string') return terminal.write(new Uint8Array(data));
    // The daemon has the last word, since it keeps the size of a tmux client that the user has open.
    const { cols, rows } = parse('TerminalControl', new TextEncoder().encode(data));
    terminal.write('', () => terminal.resize(cols, rows));
  };
  terminal.onData(press);
  terminal.onBinary((bytes) => send(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
  const resizes = new ResizeObserver(askForSize);
  resizes.observe(element);

  return {
    press,
    close() {
      resizes.disconnect();
      socket.onclose = null;
      socket.close();
      terminal.dispose();
    },
  };
}
