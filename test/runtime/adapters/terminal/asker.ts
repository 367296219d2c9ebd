import { join } from 'node:path';
import { createProject } from '../../../support/project.js';

/** The path of a program that asks all these questions at once and prints the answers, or errors, as JSON. */
export function asker(requests: object[]) {
  const root = createProject({
    'ask.js': `import { terminalInterrupt } from 'toolwright/terminal';
      const answers = ${JSON.stringify(requests)}.map((request) =>
        terminalInterrupt(request.prompt, { inputType: 'text', ...request }).catch((error) => ({ error: error.message })));
      console.log(JSON.stringify(await Promise.all(answers)));`,
  });
  return join(root, 'ask.js');
}
