import { scriptedModel } from 'toolwright/testing';

const compose = (text: string) => ({ tool: 'DOC_compose', args: { text } });

const place = (paragraph: string) => ({
  tool: 'DOC_place',
  args: {
    blocks: [
      { kind: 'heading', draft: 'draft-1' },
      { kind: 'paragraph', draft: paragraph },
    ],
  },
});

export const scripted = scriptedModel([
  {
    calls: [
      compose('Descaling your kettle'),
      compose('Boil equal parts water and vinegar, then rinse twice.'),
    ],
  },
  // A model can make up an id. The call is refused before the tool sees it.
  { calls: [place('draft-7')] },
  { calls: [{ tool: 'DOC_render' }, place('draft-2')] },
]);
