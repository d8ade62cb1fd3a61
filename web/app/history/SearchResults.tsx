import { limits } from '@grove/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { Ago } from '../ui/Ago';
import { baseName } from '../ui/format';
import { More } from '../ui/More';
import { Empty, Loaded, Notice } from '../ui/states';
import { sessionHref } from './links';

const FIRST_HITS = 30;
/** The stream says nothing of the index, so an incomplete answer is asked for again until it is whole. */
const INDEXING_RETRY_MS = 1500;

export function SearchResults({ q, repo }: { q: string; repo?: string }) {
  const [limit, setLimit] = useState(FIRST_HITS);
  const query = { q, repo, limit };
  const search = useQuery({
    queryKey: ['search', query],
    queryFn: ({ signal }) => api.search({ query, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.complete === false ? INDEXING_RETRY_MS : false),
  });
  return (
    <Loaded query={search} what="matches">
      {({ hits, total, complete }) => (
        <>
          {!complete && <Notice>Still indexing, so more may turn up.</Notice>}
          {hits.length === 0 ? (
            complete && (
              <Empty icon={SearchX} title="Nothing matches">
                Search covers prompts, replies, commands and edited paths.
              </Empty>
            )
          ) : (
            <ul className="card list">
              {hits.map((hit) => (
                <li key={`${hit.session_id} ${hit.turn_index}`}>
                  <Link className="list-row" href={sessionHref(hit.session_id, hit.turn_index)}>
                    <div className="grow">
                      <div className="list-title clip">{hit.title ?? 'Untitled session'}</div>
                      <p className="snippet">
                        <Marked text={hit.snippet} words={q} />
                      </p>
                      <div className="row muted small facts">
                        <span className="clip">{baseName(hit.cwd ?? '')}</span>
                        <span className="numeric">Turn {hit.turn_index + 1}</span>
                        <Ago at={hit.at} />
                      </div>
                    </div>
                  </Link>
                </li>
              ))}
            </ul>
          )}
          <More
            shown={hits.length}
            total={total}
            load={
              total > limit && limit < limits.max.SessionLimit
                ? () => setLimit(limits.max.SessionLimit)
                : undefined
            }
          />
        </>
      )}
    </Loaded>
  );
}

function Marked({ text, words }: { text: string; words: string }) {
  // Letters and digits only, so nothing in the pattern needs escaping.
  const wanted = words.match(/[\p{L}\p{N}]+/gu);
  if (!wanted) return text;
  const parts = text.split(new RegExp(`(${wanted.join('|')})`, 'iu'));
  // biome-ignore lint/suspicious/noArrayIndexKey: a part has no identity but its place
  return parts.map((part, place) => (place % 2 ? <mark key={place}>{part}</mark> : part));
}
