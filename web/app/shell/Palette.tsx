import { Plus, Search, SunMoon } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { useSnapshot } from '../api/fleet';
import { StandingIcon } from '../fleet/figures';
import { allRows, byUrgency, hrefOf } from '../fleet/standing';
import { currentPath, navigate } from '../hosts/place';
import { Dialog } from '../ui/Dialog';
import { baseName, matchesWords } from '../ui/format';
import { nextTheme } from '../ui/theme';
import { verbsFor } from '../workspace/verbs';
import { closeOverlay, openCreate } from './overlays';
import { PLACES } from './places';

interface Command {
  key: string;
  icon: ReactNode;
  label: string;
  note?: string;
  run: () => void;
}

function useCommands(words: string): Command[] {
  const rows = byUrgency(allRows(useSnapshot()));
  const open = rows.find((row) => currentPath().startsWith(hrefOf(row)));
  const commands: Command[] = [
    ...rows.map((row) => ({
      key: row.state.id,
      icon: <StandingIcon row={row} />,
      label: row.state.title,
      note: baseName(row.state.repo_root),
      run: () => navigate(hrefOf(row)),
    })),
    { key: 'new', icon: <Plus />, label: 'New workspace', run: openCreate },
    ...(open ? verbsFor(open) : []).map((verb) => ({
      ...verb,
      key: verb.label,
      icon: <verb.icon />,
      label: `${verb.label} this workspace`,
    })),
    ...PLACES.map((place) => ({
      key: place.href,
      icon: <place.icon />,
      label: `Go to ${place.label}`,
      run: () => navigate(place.href),
    })),
    { key: 'theme', icon: <SunMoon />, label: 'Switch theme', run: nextTheme },
  ];
  const search = {
    key: 'search',
    icon: <Search />,
    label: `Search history for “${words}”`,
    run: () => navigate(`/history?${new URLSearchParams({ q: words })}`),
  };
  return words.trim()
    ? [...commands.filter(({ label, note }) => matchesWords(words, [label, note])), search]
    : commands;
}

const reveal = (option: HTMLElement | null) => option?.scrollIntoView({ block: 'nearest' });

export default function Palette() {
  const [words, setWords] = useState('');
  const [chosenKey, setChosenKey] = useState<string>();
  const commands = useCommands(words);
  const chosen = Math.max(
    0,
    commands.findIndex(({ key }) => key === chosenKey),
  );
  const run = (command?: Command) => {
    closeOverlay();
    command?.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setChosenKey(commands.at((chosen + step) % commands.length)?.key);
    else if (event.key === 'Enter') run(commands[chosen]);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog title="Command palette" onClose={closeOverlay} bare>
      <input
        className="palette-input"
        role="combobox"
        aria-label="Workspace or command"
        aria-expanded
        aria-controls="palette-options"
        aria-activedescendant={`palette-option-${chosen}`}
        placeholder="Find a workspace or a command"
        value={words}
        onChange={(event) => {
          setWords(event.target.value);
          setChosenKey(undefined);
        }}
        onKeyDown={onKeyDown}
      />
      <div id="palette-options" className="palette-options" role="listbox" aria-label="Matches">
        {commands.map((command, place) => (
          <button
            key={command.key}
            ref={place === chosen ? reveal : undefined}
            id={`palette-option-${place}`}
            type="button"
            role="option"
            tabIndex={-1}
            className="place"
            aria-selected={place === chosen}
            onClick={() => run(command)}
          >
            {command.icon} <span className="grow clip">{command.label}</span>{' '}
            <span className="muted small">{command.note}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
