// Which of zod's functions a type can stand for. JSON Schema is silent about `refine`, `trim` and their kin, so
// comparing schemas would not find them. A name that is not listed here therefore keeps the tool on zod.

import { isObject } from '../../../runtime/schema/kinds.js';
import { Reason } from './reason.js';

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Their first argument is data, and any other is options. */
const WITH_VALUE =
  words(`object strictObject looseObject array enum nativeEnum literal union tuple optional nullable
  nullish or extend merge pick omit partial required catchall rest extract exclude describe meta default min max length
  gt gte lt lte multipleOf step regex startsWith endsWith`);

const WITH_TWO_VALUES = words('discriminatedUnion record');

const WITH_OPTIONS_ONLY =
  words(`string number boolean null any unknown int int32 positive negative nonnegative
  nonpositive finite safe nonempty strict strip passthrough loose keyof unwrap readonly email url uuid guid datetime date
  ipv4 ipv6`);

const MESSAGE_OPTIONS = words('message error required_error invalid_type_error errorMap');

const EXPLANATIONS: readonly (readonly [ReadonlySet<string>, string])[] = [
  [words('refine superRefine check custom instanceof'), 'checks with code, which a type cannot do'],
  [
    words(
      'transform preprocess pipe codec overwrite catch prefault trim toLowerCase toUpperCase normalize stringbool',
    ),
    'changes the value, which a type cannot do',
  ],
  [words('lazy'), 'makes a recursive schema, whose type you have to write yourself'],
];

export function isZodSchema(value: unknown): value is object {
  return typeof value === 'object' && value !== null && ('_zod' in value || '_def' in value);
}

/** Throws the reason if a type cannot say what the call says. */
export function checkZodCall(
  name: string,
  evaluateArguments: () => unknown[],
  isFunction: (value: unknown) => boolean,
): { args: unknown[]; hasMessage: boolean } {
  const values = [WITH_OPTIONS_ONLY, WITH_VALUE, WITH_TWO_VALUES].findIndex((names) => names.has(name));
  if (values < 0) {
    const explanation = EXPLANATIONS.find(([names]) => names.has(name))?.[1];
    throw new Reason(`\`.${name}()\` ${explanation ?? 'has no type or doc tag'}`);
  }
  const args = evaluateArguments();
  const [first] = args;
  if (args.some(isFunction)) throw new Reason(`\`.${name}()\` is given a function, which a type cannot run`);
  if (first instanceof RegExp && /[^gu]/.test(first.flags))
    throw new Reason(`the pattern ${String(first)} has a flag, which JSON Schema cannot carry`);
  const keys = args
    .slice(values)
    .flatMap((options) => (isObject(options) && !isZodSchema(options) ? Object.keys(options) : 'message'));
  const other = keys.find((key) => !MESSAGE_OPTIONS.has(key) && key !== 'description' && key !== 'offset');
  if (other) throw new Reason(`the option \`${other}\` of \`.${name}()\` has no doc tag`);
  return { args, hasMessage: keys.some((key) => MESSAGE_OPTIONS.has(key)) };
}
