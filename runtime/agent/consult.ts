// One agent at work for another: as a swarm's member, or as a tool's `dependsOnAgent`.

import { callError, messageOf } from '../errors.js';
import {
  answersFor,
  type Delegated,
  type Delegation,
  expose,
  type Job,
  labelOfWork,
  type Session,
  WriteNotes,
} from '../run/index.js';
import { adopt } from '../secrets/keyring.js';
import type { Delegator } from './delegation.js';
import { Loop, type Planner } from './loop.js';
import type { Message } from './model/protocol.js';
import type { Profile } from './profile.js';
import { read, write, writeRequest } from './state.js';
import { keyOf, resolve } from './team.js';
import { shareOnLeave } from './thread.js';
import { Transcript } from './transcript.js';

/** The agent whose call needs another, with its own session and that of the outermost run. */
interface Principal {
  readonly profile: Profile;
  readonly session: Session;
  readonly root: Session;
}

export function consult(
  delegator: Delegator,
  delegation: Delegation,
  principal: Principal,
): Promise<Delegated> {
  const { team, queues } = delegator;
  const { profile, session, root } = principal;
  const { arg, job } = delegation;
  const { agents } = profile.core.registry.links.byName.get(job.tool)!.origin.live;
  const agent = arg === undefined ? profile.members.get(job.tool)! : resolve(team, profile, agents![arg]);
  let key = keyOf(team, agent);
  if (arg === undefined) key = profile.memberKey!(key, delegation, session, root);
  else if (read(root, `prompt:${key}`) === undefined) write(root, `prompt:${key}`, requestOf(root, job));
  const queue = Promise.resolve(queues.get(key))
    .then(() => work(delegator, key, agent, delegation, principal))
    .catch(
      (thrown: unknown) =>
        delegator.stayPaused(session, delegation, thrown) ??
        failed(agent, session.vault.redactText(messageOf(thrown)), arg),
    );
  queues.set(key, queue);
  return queue;
}

function work(
  delegator: Delegator,
  key: string,
  agent: Profile,
  delegation: Delegation,
  principal: Principal,
): Promise<Delegated> {
  const { job, arg, signal } = delegation;
  const { profile, session: caller, root } = principal;
  const session = delegator.open(key, agent, caller, root, (event) => notes.hear(event));
  const notes: WriteNotes = new WriteNotes(caller, delegation, session);
  const isFinal = arg === undefined && profile.core.graph.entry(job.tool)!.finalTool;
  const sink = isFinal && profile === delegator.lead ? delegator.sink : undefined;
  const alias = keyOf(delegator.team, agent);
  const parent = { runId: caller.id, callId: job.callId };

  /** The caller's model has not read the untrusted text that this agent has, and arguments may quote that. */
  async function checkTrust(): Promise<void> {
    notes.showsArgs = !(await labelOfWork(session))[0];
  }
  const planner: Planner = {
    name: agent.name,
    options: agent.options,
    offer: (...request) => agent.offer(...request),
    ask: (...request) => agent.ask(...request),
    async turn(_session, calls, options) {
      await checkTrust();
      await session.turn(calls, { ...options, onPlanned: () => notes.update() });
      notes.update();
    },
  };

  return session.hold(async () => {
    if (!read(session, 'request')) {
      const prompt = read(root, `prompt:${key}`)!;
      writeRequest(session, alias, {
        prompt,
        messages: withAttachments(session.vault.redactText(prompt), root),
      });
    }
    expose(session, delegation.untrusted);
    const answers = answersFor(session, delegation.answers);
    shareOnLeave({ planner, alias, session, root });
    await checkTrust();
    if (session.open[0]) notes.update();
    const stop = await new Loop({ planner, alias, session, root, signal, parent, sink }).advance(answers);
    notes.update();
    if (stop.isComplete) notes.close();
    if (session.open[0]) return { interrupts: session.interrupts };
    if (!stop.isComplete)
      return failed(agent, stop.failure?.message ?? `It stopped with ${stop.reason}.`, arg);
    const untrusted = await labelOfWork(session, stop.finalCall);
    // A password that it was given may be in its result.
    const value = stop.finalCall?.ending!.output ?? { json: stop.text };
    adopt(caller.vault.keyring, session.vault.keyring, value);
    return { value, isPlan: stop.finalCall?.ending!.isPlan, untrusted };
  });
}

function failed({ name }: Profile, reason: string, arg: string | undefined): Delegated {
  const code = arg === undefined ? 'tool_failed' : 'dependency_failed';
  return { error: callError(code, `The agent ${name} did not finish. ${reason}`) };
}

/** The user's request, for an inner agent. If the host made the call itself there is none, so the call is described. */
export function requestOf(session: Session, job: Job): string {
  return read(session, 'request')?.prompt || `${job.tool} ${JSON.stringify(job.args.json)}`;
}

/** An inner agent's first message, with the images and files of the outermost request. Nothing if it had none. */
function withAttachments(text: string, root: Session): Message[] | undefined {
  const attachments = new Transcript(root).messages.flatMap(({ role, content }) =>
    role === 'user' ? content.filter(({ type }) => type === 'media') : [],
  );
  return attachments[0] && [{ role: 'user', content: [{ type: 'text', text }, ...attachments] }];
}
