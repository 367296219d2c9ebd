import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startCommand } from '../../../../runtime/adapters/mcp/command.js';
import { NEW, OLD } from '../../../../runtime/adapters/mcp/connect.js';
import { cli } from '../../../../support/cli.js';
import { program } from '../../../../support/programs.js';
import { createProject, repository, scratchFolder, writeFiles } from '../../../../support/project.js';
import { succeed } from '../../../../support/processes.js';
import { CHECKS_LEFT_OUT, SCENARIOS_LEFT_OUT } from './left-out.js';
import { TOOLS } from './tools.js';

const installed = scratchFolder();

// In a package of their own: they are large, and need a newer Node.
beforeAll(() => {
  writeFiles(installed, { 'package.json': '{}' });
  succeed(installed, 'npm', [
    'install',
    '--no-audit',
    '--ignore-scripts',
    '@modelcontextprotocol/conformance@0.2.0-alpha.12',
    '@modelcontextprotocol/inspector@2.12.0',
  ]);
});

/** Gives standard output, whatever the exit code. */
function run(name: string, ...args: string[]) {
  const command = [join(installed, 'node_modules/.bin', name), ...args];
  const options = { cwd: installed, env: { PATH: process.env.PATH, HOME: installed } };
  return new Promise<string>((resolve) => {
    execFile(program('node'), command, options, (_error, stdout, stderr) => resolve(stdout || stderr));
  });
}

const patternsOf = (names: string[]) => names.map((name) => new RegExp(`^${name.replace('*', '.*')}$`));

const SHARED = [
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
  'tools-call-audio',
  'tools-call-embedded-resource',
  'tools-call-error',
  'tools-call-image',
  'tools-call-mixed-content',
  'tools-call-with-progress',
  'tools-call-simple-text',
  'tools-list',
];

const OFFERED = {
  [OLD]: [...SHARED, 'ping', 'server-initialize', 'server-session-lifecycle', 'tools-call-elicitation'],
  [NEW]: [
    ...SHARED,
    'caching',
    'http-header-validation',
    'server-stateless',
    ...[
      'basic-elicitation',
      'missing-input-response',
      'multi-round',
      'request-state',
      'result-type',
      'tampered-state',
      'unsupported-methods',
      'validate-input',
    ].map((name) => `input-required-result-${name}`),
  ],
};

test.each([OLD, NEW])(
  'the conformance suite of %s passes, but for what is listed as left out',
  async (version) => {
    const { url, stop } = await startCommand(createProject({ 'tools.ts': TOOLS }), ['tools.ts']);
    onTestFinished(stop);
    const reports = scratchFolder();
    await run(
      'conformance',
      'server',
      '--url',
      url,
      '--suite',
      'all',
      '--spec-version',
      version,
      '-o',
      reports,
    );

    const [otherScenarios, otherChecks] = [patternsOf(SCENARIOS_LEFT_OUT), patternsOf(CHECKS_LEFT_OUT)];
    const passed: string[] = [];
    for (const folder of readdirSync(reports)) {
      const scenario = /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder)![1];
      if (otherScenarios.some((pattern) => pattern.test(scenario))) continue;
      const checks = JSON.parse(readFileSync(join(reports, folder, 'checks.json'), 'utf8'));
      const problems = checks.filter(
        ({ id, status }) =>
          /FAILURE|WARNING/.test(status) && !otherChecks.some((pattern) => pattern.test(id)),
      );
      expect(problems, scenario).toEqual([]);
      if (checks.some(({ status }) => status === 'SUCCESS')) passed.push(scenario);
    }
    expect(passed.sort()).toEqual(OFFERED[version].toSorted());
  },
);

describe("the inspector's command line", () => {
  const desk = join(repository, 'examples/support-desk/src/desk.ts');
  let server;
  beforeAll(async () => {
    server = await startCommand(repository, [desk]);
  });
  afterAll(() => server.stop());

  test.each([
    ['stdio', 'legacy'],
    ['stdio', 'modern'],
    ['HTTP', 'legacy'],
    ['HTTP', 'modern'],
  ])('lists and calls the tools: %s, %s', async (way, era) => {
    const target = way === 'HTTP' ? [server.url] : [process.execPath, cli, 'mcp', desk];
    const inspect = async (...args: string[]) =>
      JSON.parse(await run('mcp-inspector', '--cli', ...target, '--protocol-era', era, '--method', ...args));

    const { tools } = await inspect('tools/list');
    expect(tools.find(({ name }) => name === 'BILLING_refund').annotations.destructiveHint).toBe(true);
    const result = await inspect(
      'tools/call',
      '--tool-name',
      'ORDERS_lookup',
      '--tool-args-json',
      '{"id":"7"}',
    );
    expect(result.structuredContent).toMatchObject({ id: '7' });
  });
});
