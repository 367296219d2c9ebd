import { dependsOnInterrupt, toolify } from 'toolwright';

export interface Brief {
  audience: string;
  maxWords: number;
}

export interface Finding {
  source: string;
  fact: string;
}

const ARCHIVE: Finding[] = [
  { source: 'returns/march', fact: 'Kettle returns fell from 40 to 12 after the lid was redesigned.' },
  { source: 'support/march', fact: 'Most kettle tickets now ask about descaling.' },
  { source: 'sales/march', fact: 'Grinder sales were flat.' },
];

/** The audience and length that every piece must keep to. */
export const loadBrief = toolify((): Brief => ({ audience: 'shop staff', maxWords: 60 }), {
  name: 'load_brief',
});

/**
 * Search the shop's reports.
 * @param word One word to look for.
 */
export const searchArchive = toolify(
  (word: string): Finding[] => ARCHIVE.filter(({ fact }) => fact.toLowerCase().includes(word.toLowerCase())),
  { name: 'search_archive' },
);

/** Hand in the finished piece. */
export const submit = toolify(
  (headline: string, body: string, channel: 'newsletter' | 'noticeboard') => ({ headline, body, channel }),
  { finalTool: true, use: [dependsOnInterrupt('channel', { prompt: 'Where should it appear?' })] },
);
