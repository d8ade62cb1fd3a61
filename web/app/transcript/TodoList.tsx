import type { TodoItemView, TodoStatus } from '@grove/contracts';
import { Circle, CircleCheck, CircleDot, type LucideIcon } from 'lucide-react';
import { spoken } from '../ui/format';

const ICONS: Record<TodoStatus, LucideIcon> = {
  pending: Circle,
  in_progress: CircleDot,
  completed: CircleCheck,
};

export function TodoList({ items }: { items: TodoItemView[] }) {
  return (
    <ul className="todos">
      {items.map(({ content, status }, index) => {
        const Icon = ICONS[status];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: two items may read the same
          <li key={index} data-status={status}>
            <Icon role="img" aria-label={spoken(status)} />
            {content}
          </li>
        );
      })}
    </ul>
  );
}
