import { scriptedModel } from 'toolwright/testing';

/** The lead asks only for the editor. The runtime runs what the editor depends on first. */
export const scriptedModels = {
  lead: scriptedModel([{ calls: [{ tool: 'editor' }] }]),
  researcher: scriptedModel([
    { calls: [{ tool: 'search_archive', args: { word: 'kettle' } }] },
    { text: 'Returns fell from 40 to 12 (returns/march). Tickets are about descaling (support/march).' },
  ]),
  editor: scriptedModel([
    {
      calls: [
        {
          tool: 'submit',
          args: {
            headline: 'The new lid works',
            body: 'Kettle returns fell from 40 to 12. Expect questions about descaling instead.',
          },
        },
      ],
    },
  ]),
};
