import { Lexer, type MarkedToken, type Token } from 'marked';
import { Fragment, memo, type ReactNode } from 'react';

/**
 * Builds elements from Markdown's tokens and never from HTML, so markup in the text stays text.
 * An image becomes a link, because loading it would tell its host what is being read.
 */
export const Markdown = memo(({ text }: { text: string }) => (
  <div className="markdown">{render(Lexer.lex(text))}</div>
));

function each<T>(items: T[], show: (item: T) => ReactNode): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: a token has no identity but its place
  return items.map((item, index) => <Fragment key={index}>{show(item)}</Fragment>);
}

const render = (tokens: Token[]) => each(tokens as MarkedToken[], renderToken);

function link(href: string, label: ReactNode): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{label}</span>;
  return (
    <a className="link" href={href} title={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}

function renderToken(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return <p>{render(token.tokens)}</p>;
    case 'heading':
      return <h2>{render(token.tokens)}</h2>;
    case 'blockquote':
      return <blockquote>{render(token.tokens)}</blockquote>;
    case 'code':
      return <pre>{token.text}</pre>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'strong':
      return <strong>{render(token.tokens)}</strong>;
    case 'em':
      return <em>{render(token.tokens)}</em>;
    case 'del':
      return <del>{render(token.tokens)}</del>;
    case 'br':
      return <br />;
    case 'hr':
      return <hr />;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'link':
      return link(token.href, render(token.tokens));
    case 'image':
      return link(token.href, `[image: ${token.text || token.href}]`);
    case 'list': {
      const items = each(token.items, (item) => <li>{render(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'table':
      return (
        <table>
          <thead>
            <tr>
              {each(token.header, (cell) => (
                <th>{render(cell.tokens)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {each(token.rows, (row) => (
              <tr>
                {each(row, (cell) => (
                  <td>{render(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    case 'text':
      return token.tokens ? render(token.tokens) : token.text;
    case 'escape':
      return token.text;
    default:
      return token.raw;
  }
}
