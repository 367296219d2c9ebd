// The Tools view. `graph --html` renders it without a script, so it keeps no state and handles no event.

import type { ReactNode } from 'react';
import type { JsonSchema } from '../../../runtime/schema/schema.js';
import { counted } from '../../cli/views/words.js';
import type { Catalogue, ToolCard } from '../api.js';
import { Block, Tag } from './parts.js';

interface Props {
  readonly catalogue: Catalogue;
  /** Gives the address at which a tool can be tried. */
  readonly tryLink?: (name: string) => string;
}

export function ToolsView({ catalogue: { tools, totals, graph }, tryLink }: Props): ReactNode {
  return (
    <>
      <div className="heading">
        <h1>{counted(tools.length, 'tool')}</h1>
        <ul className="totals">
          {totals.map(({ host, size }) => (
            <li key={host}>
              {host} is sent <span>{size}</span>
            </li>
          ))}
        </ul>
      </div>
      {graph && (
        <figure className="card">
          <div className="graph" dangerouslySetInnerHTML={{ __html: graph }} />
          <figcaption>
            A solid arrow carries a value that the model cannot supply. A dashed one only orders or checks.
          </figcaption>
        </figure>
      )}
      <div className="split">
        <nav className="index" aria-label="Tools">
          {tools.map(({ name }) => (
            <a key={name} href={`#tool-${name}`}>
              {name}
            </a>
          ))}
        </nav>
        <div className="stack">
          {tools.map((tool) => (
            <Card key={tool.name} tool={tool} tryLink={tryLink} />
          ))}
        </div>
      </div>
    </>
  );
}

function Card({ tool, tryLink }: { tool: ToolCard } & Pick<Props, 'tryLink'>): ReactNode {
  const { name, title, description, inputSchema, outputSchema, badges, rules, sent, canTry } = tool;
  const parameters = Object.entries(inputSchema.properties ?? {});
  return (
    <section className="card tool" id={`tool-${name}`}>
      <header>
        <h2>{name}</h2>
        {title && <span className="quiet">{title}</span>}
        <span className="tags">
          {badges.map((badge) => (
            <Tag key={badge.text} {...badge} />
          ))}
        </span>
        {canTry && tryLink && (
          <a className="button" href={tryLink(name)} aria-label={`Try ${name}`}>
            Try
          </a>
        )}
      </header>
      <p className="prose">{description}</p>
      <div className="columns">
        <div>
          <h3>The model gives</h3>
          {!parameters[0] && <p className="quiet">Nothing.</p>}
          <dl className="parameters">
            {parameters.map(([key, schema]) => (
              <div key={key}>
                <dt>
                  <code>{inputSchema.required?.includes(key) ? key : `${key}?`}</code>{' '}
                  <span className="type">{typeOf(schema)}</span>
                </dt>
                <dd className="prose">{schema.description}</dd>
              </div>
            ))}
          </dl>
        </div>
        {rules[0] && (
          <div>
            <h3>Rules</h3>
            <ul className="rules">
              {rules.map((rule, at) => (
                <li key={at}>
                  {rule.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
                </li>
              ))}
            </ul>
          </div>
        )}
      </div>
      <footer>
        {!sent[0] && <p className="quiet">A model's first request does not list this tool.</p>}
        {sent.map(({ host, definition, size }) => (
          <details key={host}>
            <summary>
              {host} is sent <span className="quiet">{size}</span>
            </summary>
            <Block text={JSON.stringify(definition, null, 2)} />
          </details>
        ))}
        {outputSchema && (
          <details>
            <summary>The schema of its result</summary>
            <Block text={JSON.stringify(outputSchema, null, 2)} />
          </details>
        )}
      </footer>
    </section>
  );
}

/** A schema in a few words, much as TypeScript would write it. */
function typeOf(schema: JsonSchema): string {
  const { $ref, anyOf, items, properties, format, type = 'unknown' } = schema;
  if ($ref) return $ref.slice($ref.lastIndexOf('/') + 1);
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(' | ');
  if (items) return typeOf(items).replace(/.* \| .*/s, '($&)') + '[]';
  if (properties) return `{ ${Object.keys(properties).join(', ')} }`.replace('{  }', '{}');
  return format ?? [type].flat().join(' | ');
}
