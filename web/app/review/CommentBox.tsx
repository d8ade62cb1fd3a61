import { Trash2 } from 'lucide-react';
import { type Comments, isWritten, type LineComment } from './comments';

interface Props {
  comment: LineComment;
  comments: Comments;
  label: string;
}

export function CommentBox({ comment, comments, label }: Props) {
  return (
    <div className="row comment">
      <textarea
        className="input"
        rows={2}
        aria-label={label}
        placeholder="What should the agent change here?"
        // biome-ignore lint/a11y/noAutofocus: only a box that the reader has just opened is empty
        autoFocus={comment.text === ''}
        onFocus={(event) => event.target.scrollIntoView({ block: 'nearest' })}
        value={comment.text}
        onChange={(event) => comments.reword(comment.id, event.target.value)}
        onKeyDown={(event) => event.key === 'Escape' && !isWritten(comment) && comments.remove(comment.id)}
      />
      <button
        type="button"
        className="button quiet icon"
        aria-label="Delete the comment"
        onClick={() => comments.remove(comment.id)}
      >
        <Trash2 />
      </button>
    </div>
  );
}
