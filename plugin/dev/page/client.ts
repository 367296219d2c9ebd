// The page's two sources of state: the server, and the part of the address after `#`.

import { useRef, useState, useSyncExternalStore } from 'react';
import useSWR, { mutate, type SWRConfiguration, type SWRResponse } from 'swr';
import type { Api } from '../api.js';

type Input<Method extends keyof Api> = Parameters<Api[Method]>[0];
type Output<Method extends keyof Api> = Awaited<ReturnType<Api[Method]>>;

export async function request<Method extends keyof Api>(
  method: Method,
  input?: Input<Method>,
): Promise<Output<Method>> {
  const response = await fetch(`/api/${method}${location.search}`, {
    method: 'POST',
    body: JSON.stringify(input ?? {}),
  }).catch(() => {
    throw new Error('toolwright dev does not answer. Start it again, and open the address that it prints.');
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as Output<Method>;
}

/** Asks the server again every `everyMs`, as other processes may write to the same store. */
export function useQuery<Method extends keyof Api>(
  method: Method,
  input: Input<Method>,
  everyMs = 2000,
  options?: SWRConfiguration,
): SWRResponse<Output<Method>, Error> {
  return useSWR([method, input], () => request(method, input), {
    refreshInterval: everyMs,
    dedupingInterval: 0,
    errorRetryInterval: 500,
    ...options,
  });
}

export interface Action {
  readonly isBusy: boolean;
  readonly error: string | undefined;
  /** Does `work` unless other work is under way, and then brings all that is shown up to date. */
  readonly start: (work: () => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const isStarted = useRef(false);
  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (isStarted.current) return;
    isStarted.current = true;
    setBusy(true);
    setError(undefined);
    try {
      await work();
    } catch (thrown) {
      setError((thrown as Error).message);
    }
    await mutate(Array.isArray);
    isStarted.current = false;
    setBusy(false);
  }
  return { isBusy, error, start: (work) => void perform(work) };
}

export interface Route {
  readonly view: 'tools' | 'try' | 'runs';
  readonly query: Readonly<Record<string, string | undefined>>;
}

function onHashChange(notify: () => void): () => void {
  addEventListener('hashchange', notify);
  return () => removeEventListener('hashchange', notify);
}

/** Any other address, such as `#tool-NAME`, is a place in the Tools view. */
export function useRoute(): Route {
  const [view, query] = useSyncExternalStore(onHashChange, () => location.hash.slice(1)).split('?');
  return {
    view: view === 'try' || view === 'runs' ? view : 'tools',
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

export function linkTo(view: Route['view'], query: Route['query'] = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]);
  return `#${view}${given[0] ? `?${new URLSearchParams(given).toString()}` : ''}`;
}
