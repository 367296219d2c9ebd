import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';

/** An independent judge of what a schema accepts. */
export function judge(schema: object): (value: unknown) => boolean {
  const ajv = new Ajv2020({ strict: false, ownProperties: true, multipleOfPrecision: 9 });
  formats.default(ajv);
  return ajv.compile(schema);
}
