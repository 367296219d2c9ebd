// The fields for a tool's arguments. The form checks nothing: the toolbox does, and says what it would tell a model.

import { type Schema, Validator } from '@cfworker/json-schema';
// The package's index imports Ajv, for a test helper.
import Form from '@rjsf/core/lib/components/Form.js';
import SelectWidget from '@rjsf/core/lib/components/widgets/SelectWidget.js';
import type { FieldProps, IconButtonProps, RJSFSchema, ValidatorType, WidgetProps } from '@rjsf/utils';
import { Component, type ReactNode, useMemo, useState } from 'react';
import type { JsonSchema } from '../../../runtime/schema/schema.js';
import { mapChildren } from '../../../runtime/schema/share.js';

/** It only tells which branch of a union a value is in. Ajv would need `eval`, which the page's policy forbids. */
const validator: ValidatorType = {
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
  isValid(schema, value, { $defs, definitions }) {
    try {
      const whole = JSON.parse(JSON.stringify({ ...schema, $defs, definitions })) as Schema;
      return new Validator(whole, '7').validate(JSON.parse(JSON.stringify(value))).valid;
    } catch {
      return false;
    }
  },
};

/** The library's own buttons show nothing but an icon from Bootstrap's font. */
function button(label: string): (props: IconButtonProps) => ReactNode {
  return ({ id, onClick, disabled }) => (
    <button type="button" {...{ id, onClick, disabled }}>
      {label}
    </button>
  );
}

const templates = { ButtonTemplates: { AddButton: button('Add'), RemoveButton: button('Remove') } };

/** The library gives the list of a union's branches no label. */
function Select(props: WidgetProps): ReactNode {
  return (
    <>
      {props.id.endsWith('of_select') && (
        <label className="unseen" htmlFor={props.id}>
          Kind of value
        </label>
      )}
      <SelectWidget {...props} />
    </>
  );
}

const widgets = { SelectWidget: Select };

/** For a value of any type. Text that is not JSON counts as a string. */
function AnyValue({ fieldPathId, formData, onChange }: FieldProps): ReactNode {
  const [text, setText] = useState(() => JSON.stringify(formData) ?? '');
  function change(typed: string): void {
    setText(typed);
    try {
      onChange(typed ? JSON.parse(typed) : undefined, fieldPathId.path);
    } catch {
      onChange(typed, fieldPathId.path);
    }
  }
  return (
    <input
      id={fieldPathId.$id}
      className="form-control code"
      placeholder="JSON, or plain text"
      value={text}
      onChange={({ target }) => change(target.value)}
    />
  );
}

const fields = { FallbackField: AnyValue };

const uiSchema = { 'ui:globalOptions': { orderable: false } };

/** An optional value that nobody has touched must stay out of the arguments. */
const defaults = {
  emptyObjectFields: 'populateRequiredDefaults',
  arrayMinItems: { populate: 'requiredOnly' },
} as const;

interface Props {
  readonly schema: JsonSchema;
  readonly value: unknown;
  readonly onChange: (value: unknown) => void;
}

/** The library throws on some schemas that other people wrote, which must not take the page down. */
export class Fields extends Component<Props, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (this.state.hasFailed)
      return <p className="caution">No form can be made for this. Edit the arguments as JSON.</p>;
    return <SchemaForm {...this.props} />;
  }
}

function SchemaForm({ schema, value, onChange }: Props): ReactNode {
  const fitted = useMemo(() => fit(schema) as RJSFSchema, [schema]);
  return (
    <Form
      {...{ validator, templates, widgets, fields, uiSchema }}
      tagName="div"
      schema={fitted}
      formData={value}
      onChange={({ formData }) => onChange(formData)}
      experimental_defaultFormStateBehavior={defaults}
    >
      <></>
    </Form>
  );
}

/** Names the branches of unions, and writes tuples as draft 7 does, which is what the library reads. */
function fit(schema: JsonSchema): JsonSchema {
  const { prefixItems, anyOf, ...rest } = mapChildren(schema, fit);
  return {
    // The library leaves out a field whose schema is empty.
    $comment: '',
    ...(rest.type === 'array' && { items: { $comment: '' } }),
    ...rest,
    ...(rest.const !== undefined && { enum: [rest.const] }),
    ...(prefixItems && { items: prefixItems, additionalItems: rest.items }),
    ...(anyOf && { anyOf: branchesOf(anyOf) }),
  } as JsonSchema;
}

/** Null is sent only if a person picks it. The library would pick it for a missing value, unless its type is in a list. */
function branchesOf(anyOf: readonly JsonSchema[]): object[] {
  const others = anyOf.filter(({ type }) => type !== 'null');
  const nothing = others.length < anyOf.length ? [{ title: 'null', type: ['null'] }] : [];
  return [...others.map((branch) => ({ title: titleOf(branch), ...branch })), ...nothing];
}

function titleOf({ $ref, properties, type, const: only }: JsonSchema): string {
  if ($ref) return $ref.slice($ref.lastIndexOf('/') + 1);
  const tag = only ?? Object.values(properties ?? {}).find((one) => one.const !== undefined)?.const;
  if (tag !== undefined) return typeof tag === 'string' ? tag : JSON.stringify(tag);
  return properties ? `{ ${Object.keys(properties).join(', ')} }` : [type ?? 'any'].flat().join(' or ');
}
