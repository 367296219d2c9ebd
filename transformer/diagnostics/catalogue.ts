// Every message of the compiler. `{name}` stands for a detail. docs/diagnostics.md is written from this.

export const CATALOGUE = {
  invalid_config: {
    about: 'The tsconfig file is missing or cannot be read.',
    message: '{problem}',
    fix: 'Correct the tsconfig file, or name another with the `tsconfig` option or `-p`.',
  },
  syntax_error: {
    about: 'A file with tools does not parse, so what it declares is not certain.',
    message: '{problem}',
    fix: 'Correct the syntax.',
  },
  unresolved_import: {
    about: 'TypeScript cannot find `toolwright` or `toolwright-runtime`, so no marker can be recognised.',
    message: 'The import of "{name}" does not resolve from this file.',
    fix: 'Install {name} in the package that this file belongs to.',
  },
  plug_n_play: {
    about:
      "The project is installed with Yarn's Plug'n'Play, which leaves no `node_modules` for TypeScript 7 to read.",
    message: "TypeScript 7 cannot find packages that Yarn installed with Plug'n'Play.",
    fix: 'Put `nodeLinker: node-modules` in .yarnrc.yml, and run `yarn install`.',
  },
  misplaced_marker: {
    about:
      'A marker is on a field, an accessor, a parameter or a static method; on something that is no tool; outside a `use` list; or given twice.',
    message: '{marker} {problem}.',
    fix: '{advice}',
  },
  not_constant: {
    about: 'An option that goes into the manifest is known only at run time.',
    message: '{option} must be a constant, but `{part}` {reason}.',
    fix: 'Use literals, `const`s, enum members, `|` of flags, or spreads of those.',
  },
  invalid_option: {
    about: 'An option does not exist, or its value is of the wrong kind.',
    message: '{problem}.',
    fix: '{advice}',
  },
  invalid_name: {
    about: "A tool's name does not match `^[a-zA-Z0-9_-]{1,64}$`, which providers require.",
    message: '{problem}.',
    fix: "Give it one, such as `name: '{suggestion}'`.",
  },
  duplicate_name: {
    about: 'Two tools of one toolset have the same name.',
    message: 'The toolset {toolset} has two tools named "{name}".',
    fix: 'Rename one of them.',
  },
  unsupported_signature: {
    about: 'The parameters cannot be given names in one input object.',
    message: '{problem}.',
    fix: '{advice}',
  },
  overloaded_tool: {
    about: 'A tool has overloads, but it can have only one input schema.',
    message: '{name} has overloads.',
    fix: 'Use one signature with a union or optional parameters, or make a tool of each overload.',
  },
  unknown_argument: {
    about:
      'A marker, a precondition or a `needsApproval` function names a parameter that the tool does not have.',
    message: '{tool} has no parameter "{arg}".',
    fix: '{advice}',
  },
  argument_bound_twice: {
    about: 'Two markers fill the same parameter.',
    message: 'The parameter "{arg}" of {tool} is already filled by {first}.',
    fix: 'Remove one of the two, or give it a parameter of its own.',
  },
  missing_dry_run_parameter: {
    about: 'A `dryRunCapable` tool has no boolean parameter `dryRun`.',
    message: '{tool} is dryRunCapable, but has no boolean parameter "dryRun".',
    fix: 'Add the parameter `dryRun: boolean`, and return a DryRunOutcome when it is true.',
  },
  undeclared_effect: {
    about:
      'A tool without `permissions` counts as read-only, but its body or a hook reaches a write, a process, or a call that the build cannot follow and that may write.',
    message: '{tool} declares no permissions, but it {does}: {chain}.',
    fix: "Add `permissions: ['write']`. If the call is harmless, like a log or a search by POST, add `permissions: ['read']`. A toolset's `permissions` is a default for its tools.",
  },
  unsafe_retries: {
    about:
      'A tool has `retries`, but is neither read-only nor idempotent. A call that failed may still have done its work.',
    message: '{tool} has retries, but it is neither read-only nor idempotent.',
    fix: 'Remove `retries`, or add `idempotent: true` if a second call with the same arguments changes nothing more.',
  },
  not_a_tool: {
    about: 'A marker refers to something that is not a tool.',
    message: '`{reference}` {problem}.',
    fix: '{advice}',
  },
  result_not_assignable: {
    about: "A producer's result does not fit the parameter that receives it.",
    message: 'The result of {producer} is not assignable to the parameter "{arg}" of {tool}: {mismatch}.',
    fix: "Change the parameter's type or the producer's result, or depend on another tool.",
  },
  dependency_cycle: {
    about: 'Tools wait for each other, so none of them could start.',
    message: 'These tools wait for each other: {cycle}.',
    fix: 'Remove one of these dependencies.',
  },
  unaskable_type: {
    about:
      'A question asks for something other than a string, a number, a boolean or one of several literals.',
    message: 'The parameter "{arg}" of {tool} is {type}, which a person cannot be asked for.',
    fix: 'Make it a string, a number, a boolean, an enum or a union of literals.',
  },
  contradictory_interrupt: {
    about: "An interrupt's `inputType` or `choices` allows answers that the parameter does not.",
    message: 'The question for "{arg}" contradicts its type: {problem}.',
    fix: "Remove the option, so that the type decides, or change the parameter's type.",
  },
  unknown_reference_path: {
    about: 'A path of `requiresProducerReference` is not in the type.',
    message: 'The path "{path}" is not in {where}: {problem}.',
    fix: '{advice}',
  },
  reference_never_met: {
    about:
      'The two ends of a `requiresProducerReference` have types with no value in common, so every call would be refused.',
    message: 'No call can meet this reference: "{path}" is {type}, and {source}.',
    fix: 'Make the two types agree, or change one of the paths. A list needs [] to stand for each of its elements.',
  },
  not_json: {
    about:
      'A type holds something that JSON cannot carry: a `Map`, a `Set`, a symbol, a function or the methods of a class.',
    message: '{path} is {type}, which JSON cannot carry.',
    fix: 'Use a string, a number, an array or a plain object. A parameter filled from private data may have any type.',
  },
  result_only_type: {
    about:
      'A parameter needs a class with `toJSON`, a `Buffer`, an `Error` or a `Blob`, which only a result can hold.',
    message: '{path} is {type}, which a result can hold but this parameter cannot be given.',
    fix: '{advice}',
  },
  ignored_initializer: {
    about:
      "An optional field of a parameter's class has an initializer, which does not run for a tool's arguments.",
    message: '{path} would be undefined and not {value} when it is left out, as arguments are plain objects.',
    fix: "Give the default in the tool's parameter, as in `({pattern}: Dto)`, or make the field required. For a nested field, remove the initializer and write `?? {value}` where it is read.",
  },
  unresolved_type: {
    about: 'A type is a type parameter, an implicit `any`, or a name that TypeScript cannot find.',
    message: 'The type of {path} is not known: it is {type}.',
    fix: 'Write a concrete type and check that its import resolves. Write `unknown` to allow any JSON.',
  },
  endless_type: {
    about: 'A type expands without end, or leads to more types than the build will read for one tool.',
    message: 'The type of {path} is too large, or expands without end. The build stopped at {at}.',
    fix: 'Write a smaller type with the fields that the tool needs. A generic type must recurse with the same type arguments.',
  },
  invalid_tag: {
    about: 'A doc tag has a bad value, does not fit its type, or contradicts another.',
    message: '@{tag} at {path} {problem}.',
    fix: '{advice}',
  },
  lost_constraint: {
    severity: 'warning',
    about:
      'A type with a constraint, such as `@maximum`, is used in a way that the constraint cannot follow.',
    message: 'At {paths}, a constraint from a doc tag may be lost, and is then not enforced.',
    fix: 'Write the type that is meant there, such as the tagged alias itself, in an annotation.',
  },
  unsafe_pattern: {
    about: 'A `@pattern` can take exponential time, so a short argument could block the process.',
    message: 'The pattern {pattern} at {path} can take exponential time.',
    fix: 'Let each character match in one way only: write `^\\w+(\\s\\w+)*$`, not `^(\\w+\\s?)*$`.',
  },
  slow_pattern: {
    about: 'A `@pattern` has five or more loops that can match the same text, and no `@maxLength`.',
    message: 'The pattern {pattern} at {path} could block the process even on a short text.',
    fix: 'Start it with `^` and let no two of its loops match the same text, or add a small `@maxLength`.',
  },
  unread_tag: {
    severity: 'warning',
    about:
      "A tag looks like a constraint, but is misspelt, unknown, or outside the doc comment; or a DTO's decorator has no counterpart in a schema.",
    message: '@{tag} at {path} is not enforced.',
    fix: '{advice}',
  },
  compiled_dto: {
    severity: 'warning',
    about: "An input's class comes from a compiled package, and has decorators that cannot be read there.",
    message:
      'Some decorators at {paths} are not enforced, because their compiled code does not show what they check.',
    fix: 'Import the class from its source, or check those fields in the tool.',
  },
  lost_refinement: {
    severity: 'warning',
    about:
      "An input's type is inferred from a zod, Valibot, TypeBox or ArkType schema, which leaves out its checks, defaults and descriptions.",
    message:
      'A type that is inferred from {schemas} leaves out {lost}, so arguments are not held to that, nor is a model told it.',
    fix: 'Write the type with doc comments and tags. Parsing the value in the tool keeps the checks, but not the descriptions.',
  },
  not_offered: {
    severity: 'warning',
    about:
      'An optional field of a parameter, or one member of a union, is a class that only a result can hold, so a model is not offered it.',
    message: 'A model cannot send {type}, so it is not offered at {paths}.',
    fix: 'If a model needs it, take its JSON form in a field of your own and make the instance in the tool.',
  },
  large_tool: {
    severity: 'warning',
    about: 'The description and input schema of one tool come to over 5,000 tokens, at four characters each.',
    message: '{tool} costs a model about {tokens} tokens on every request. The largest parts: {fields}.',
    fix: 'Take only the fields that a model needs, with `Pick`, `Omit` or a smaller type of your own.',
  },
  nested_input: {
    severity: 'warning',
    about:
      "A tool's only parameter is an object named `args`, `input` or `params`, so a model must nest its arguments under that key.",
    message: 'A model must wrap all the arguments of {tool} in an object named "{arg}".',
    fix: '{advice}',
  },
  skipped_property: {
    severity: 'warning',
    about:
      'A toolset with `requireMarker: false` has a property that holds a function. Only methods become tools.',
    message: '{name} is a property that holds a function, so it is no tool of {toolset}.',
    fix: 'Write it as a method to offer it, or make it private.',
  },
  unused_body: {
    severity: 'warning',
    about:
      'A class tool has no `run`, so its result is its fields, but it has a method that looks like its body.',
    message: '{method}() is never called: the body of a class tool is `run`.',
    fix: 'Rename it to `run`. If it is not the body, give it another name.',
  },
  base_without_manifest: {
    severity: 'warning',
    about: 'A toolset extends a compiled class with marked methods, which no manifest describes.',
    message: 'The tools of {base} are not inherited, because no manifest of its package lists them.',
    fix: 'Build that package with this version of Toolwright, and ship toolwright.manifest.json beside its code.',
  },
  dry_run_ignored: {
    severity: 'warning',
    about: 'A `dryRunCapable` tool never reads its flag, so it would do its real work in a dry run.',
    message: '{tool} is dryRunCapable, but never reads "dryRun".',
    fix: 'Return a DryRunOutcome when `dryRun` is true, before anything changes, or remove the marker.',
  },
  secret_logged: {
    severity: 'warning',
    about: 'A tool logs private data. The runtime cannot redact what a tool logs itself.',
    message: '{tool} logs its private parameter "{arg}": {chain}.',
    fix: 'Leave it out of the log.',
  },
  fetched_text: {
    severity: 'warning',
    about:
      'A tool returns fetched text and does not say whether it is `untrusted`. Such text may hold instructions that a model obeys.',
    message: '{tool} returns text that it fetched, and does not say who writes it.',
    fix: 'Add `untrusted: true` if strangers can write that text, or `untrusted: false` if they cannot.',
  },
  missing_prefix: {
    severity: 'warning',
    about: 'A string names no tool of the project, and is the name of a sibling without its prefix.',
    message: 'No tool of this project is named "{name}".',
    fix: "For the sibling, write '{sibling}' or a thunk. A tool from elsewhere must be in the toolbox.",
  },
  provider_refuses: {
    severity: 'warning',
    about: 'A provider in `targets` would refuse the schema as it stands, or in strict mode.',
    message: '{target} would refuse {tool} at {paths}: {problem}',
    fix: 'Simplify the type or the name. Until then it is offered under an alias or without strict mode, and validated locally.',
  },
  provider_loses: {
    severity: 'warning',
    about: 'A provider in `targets` cannot enforce a constraint.',
    message: '{target} loses a constraint of {tool} at {paths}: {problem}',
    fix: 'Nothing is needed: it moves into the description, and is validated locally.',
  },
} as const;
