import { Agent, dependsOnAgent, dependsOnTool, type LanguageModel, Swarm } from 'toolwright';
import { loadBrief, searchArchive, submit } from './tools.js';

export type Models = Record<'lead' | 'researcher' | 'editor', LanguageModel>;

/** The brief goes to both members, and the researcher's notes to the editor. The lead's model copies neither. */
export function newsroom(models: Models): Swarm {
  const swarm = new Swarm({ name: 'newsroom', model: models.lead, tools: [loadBrief] });

  const researcher = swarm.member(
    new Agent({
      name: 'researcher',
      description: 'Finds the facts.',
      instructions: 'Search the archive, and answer with short notes that name their sources.',
      model: models.researcher,
      tools: [searchArchive],
    }),
    { use: [dependsOnTool(loadBrief, 'brief')] },
  );

  swarm.member(
    new Agent({
      name: 'editor',
      description: 'Writes the piece.',
      instructions: 'Write from the notes alone, keep to the brief, and submit the piece.',
      model: models.editor,
      tools: [submit],
    }),
    { use: [dependsOnTool(loadBrief, 'brief'), dependsOnAgent(researcher, 'notes')], useAsFinalOutput: true },
  );
  return swarm;
}
