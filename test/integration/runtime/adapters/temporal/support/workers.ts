import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { Toolbox } from 'toolwright';
import { createActivities } from 'toolwright/temporal';
import { inject } from 'vitest';
import { compile } from '../../../../../support/compile.js';
import { createProject, repository } from '../../../../../support/project.js';

const logger = new DefaultLogger('ERROR', () => undefined);
Runtime.install({ logger, telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } } });

/** The workflows, bundled from a project of the user's by Temporal's own bundler. A test run's files share them. */
export async function bundleWorkflows() {
  const shared = join(inject('scratch'), 'temporal-workflows.js');
  if (!existsSync(shared)) {
    const root = createProject({ 'workflows.js': `export * from 'toolwright/temporal/workflow';` }, [
      '@temporalio',
    ]);
    const { code } = await bundleWorkflowCode({
      workflowsPath: join(root, 'workflows.js'),
      logger: new DefaultLogger('ERROR'),
    });
    writeFileSync(join(root, 'bundle.js'), code);
    renameSync(join(root, 'bundle.js'), shared);
  }
  return { code: readFileSync(shared, 'utf8') };
}

/** The support-desk example, with `source` as a further module. `edit` changes the example, as a deploy would. */
export function compileDesk(source = '', edit = (text: string) => text) {
  const folder = join(repository, 'examples/support-desk/src');
  const files = readdirSync(folder)
    .filter((name) => name !== 'demo.ts')
    .map((name) => [name, edit(readFileSync(join(folder, name), 'utf8'))]);
  const main = `export * from './desk.js';\n${source}`;
  return compile({ ...Object.fromEntries(files), 'main.ts': main });
}

/** A worker in this process, whose activities `deploy` replaces. */
export async function startDeployableWorker(
  address: string,
  workflowBundle: { code: string },
  debugMode = false,
  taskQueue = 'desk',
) {
  let deployed = createActivities(new Toolbox());
  const current = Object.keys(deployed).map((name) => [name, (...args: never[]) => deployed[name](...args)]);
  const connection = await NativeConnection.connect({ address });
  const options = { connection, identity: 'worker', taskQueue, workflowBundle, debugMode };
  const worker = await Worker.create({ ...options, activities: Object.fromEntries(current) });
  const running = worker.run();
  return {
    deploy(activities: typeof deployed) {
      deployed = activities;
    },
    async stop() {
      worker.shutdown();
      await running;
      await connection.close();
    },
  };
}

export const REFUND = [
  { tool: 'BILLING_refund', args: {} },
  { tool: 'BILLING_quote', args: { reason: 'late' } },
  { tool: 'ORDERS_lookup', args: { id: '7' } },
];

/** The answer to an outcome's only question. */
export function answer(outcome, value: unknown) {
  const [{ id }] = outcome.interrupts;
  return { [id]: value };
}
