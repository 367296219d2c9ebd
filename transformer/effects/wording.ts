// What the name of a function says that it does. A name that says nothing is never taken for a read.

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(' '));

/** These are verbs wherever they stand, as in the `usersGet` of a generated client. */
const READS = setOf('get find retrieve fetch describe');

/** Later in a name these may be nouns, as in `shuffleList`, so they count only as its first word. */
const READS_IF_FIRST = setOf(
  'list search read query lookup load count has is can exists check show view inspect peek head stat scan browse ' +
    'first pluck distinct keys info ping me whoami now mget hget hgetall lrange zrange smembers ttl ' +
    'json text blob bytes parse format stringify validate calculate compare encode decode hash glob sleep delay wait',
);

/** These come before the verb, as in `batchGetItem`. */
const ADVERBS = setOf('batch bulk multi try safe');

/** A call that starts with one of these changes something outside even if it returns at once. */
const ACTS = setOf(
  'send publish enqueue upload delete del destroy drop purge truncate insert upsert save persist write commit rm unlink ' +
    'mkdir exec execute spawn',
);

const WRITES: ReadonlySet<string> = new Set([
  ...ACTS,
  ...setOf(
    'create update remove set put add append push pop modify edit change replace rename move copy merge mutate ' +
      'mutation clear reset erase wipe prune flush evict expire invalidate increment decrement incr decr ack ' +
      'acknowledge mark claim acquire consume lock unlock reserve cancel close approve reject submit apply assign ' +
      'grant revoke register subscribe unsubscribe enable disable start stop restart kill terminate deploy install ' +
      'archive restore sync refresh renew rotate ensure generate trigger notify pay',
  ),
]);

/** After a reading verb these name what is read, as in `getPost`. Before one they are verbs. */
const WRITES_IF_FIRST = setOf(
  'post patch run order schedule charge refund transfer invite import export share',
);

/** These run handlers that any code may have added. */
const DISPATCHES = setOf('emit dispatch broadcast fire trigger notify');

/** These join a second verb to the first, as in `getOrCreate`. */
const JOINS = setOf('and or then');

/** In `findOrThrow` and the like, what follows the join is no second act. */
const OUTCOMES = setOf('throw fail null undefined default none count');

/** A name made only of these, such as `request` or `executeQuery`, leaves it to the arguments to say what is done. */
const CARRIES = setOf(
  'request call send invoke query execute exec run fetch rpc api http json graphql gql sql raw unsafe paginate ' +
    'all any one many make do',
);

/** These narrow a query or take its rows, as in `select().where().limit()`. */
const REFINES = setOf(
  'where and or not eq neq gt gte lt lte like ilike in contains match filter range limit offset skip take order sort ' +
    'page pages group having from join left inner right populate lean project single maybe execute exec all to promise with',
);

/** A synchronous call that starts with one of these only checks or tidies up, although the verb is a writing one. */
const BOOKKEEPING = setOf('ensure close mark');

/** A call that starts with one of these gives nothing because it only checks, reports or listens. */
const OBSERVES = setOf('require assert verify expect authorize throw fail log debug trace warn');

/** The last word in the name of an object, or of its type, may say where it keeps what it is given. */
const IN_MEMORY = setOf(
  'map set list cache lru doc document node element cheerio form data params headers builder graph tree moment hash',
);
const STORES = setOf('store storage db database kv conf settings preferences repo repository');
const MONITORS = setOf('log logger cache span tracer subscriber');

/** A decorator whose name is made of these only watches, repeats or delays the method. */
const WRAPS = setOf(
  'log logged trace traced span timed memo memoize memoized cache cached cacheable retry retryable throttle debounce ' +
    'timeout bind bound autobind validate transactional deprecated method with',
);

/** A class's decorator may also only describe the class, or register it with a container. */
const DESCRIBES = setOf(
  'injectable inject auto service singleton scoped transient provide provider component controller module resolver ' +
    'repository registry register container resolve define get set add metadata entity embeddable child table view ' +
    'inheritance schema model options index unique check object input args interface type directive json route api tags ' +
    'security expose exclude serializable sealed',
);

function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

export function saysWrite(name: string): boolean {
  const words = wordsOf(name);
  // The `Sync` of `getUserSync` says how the call returns, and the `commit` of `getCommit` is a noun.
  const isVerb = (word: string, at: number): boolean =>
    at === 0 || !(word === 'commit' || (word === 'sync' && at === words.length - 1));
  return WRITES_IF_FIRST.has(words[0]!) || words.some((word, at) => WRITES.has(word) && isVerb(word, at));
}

export function saysRead(name: string): boolean {
  const words = wordsOf(name).filter((word, at) => at > 0 || !ADVERBS.has(word));
  const isSecondAct = (word: string, at: number): boolean =>
    JOINS.has(words[at - 1]!) && !READS.has(word) && !OUTCOMES.has(word);
  if (saysWrite(name) || words.some(isSecondAct) || /^check_?(?:in|out)(?![a-z])/i.test(name)) return false;
  return (
    READS_IF_FIRST.has(words[0]!) ||
    /^select(?:From|All|Distinct\w*|One|Many)?$/.test(name) ||
    /^(?:arrayBuffer|download|cookies|headers)$|s_?[lL]ist$/.test(name) ||
    words.some((word) => READS.has(word))
  );
}

/** Whether a call writes by its name alone, although it gives no promise. */
export function saysAct(name: string): boolean {
  const [verb = ''] = wordsOf(name);
  if (ACTS.has(verb) || DISPATCHES.has(verb)) return true;
  return /(?:Sync|(?:Write|Upload)Stream)$/.test(name) && !saysRead(name);
}

/** Whether a step of a builder makes the whole a write, as in `from('a').update(row).select()`. */
export function startsEdit(name: string): boolean {
  return (
    saysAct(name) ||
    /^(?:(?:update|remove|merge|replace)(?![a-z])|(?:post|put|patch|set|add|create)$)/.test(name)
  );
}

/** Clients for analytics and messaging, subjects and hooks hand a value on under these names, and return at once. */
export function startsQueueing(name: string): boolean {
  return /^(?:track|capture|identify|produce|next|complete|call|invoke|raise)$/.test(name);
}

/** As in `command.handle(order)`, where only the object knows what is done. */
export function runsHandler(name: string): boolean {
  return /^(?:handler?|listener|process|run|invoke|apply)$/.test(name);
}

/** Whether a call that gives nothing has a reason for that other than a write. */
export function onlyObserves(name: string): boolean {
  const words = wordsOf(name);
  return (
    OBSERVES.has(words[0]!) ||
    /^(?:progress|error)$/.test(words.at(-1)!) ||
    isRefinement(name) ||
    listens(name)
  );
}

export function listens(name: string): boolean {
  return /^(?:on|once|off)$|Listeners?$/.test(name);
}

/** These have a writing verb, and only fill a string or tell the caller how its call is going. */
export function staysInCall(name: string): boolean {
  return /^(?:(?:write|render)To(?:String|Buffer)|sendLoggingMessage|reportProgress)$/.test(name);
}

export function onlyWraps(decorator: string, isOnClass: boolean): boolean {
  const words = wordsOf(decorator);
  return words.length > 0 && words.every((word) => WRAPS.has(word) || (isOnClass && DESCRIBES.has(word)));
}

const endsIn = (words: ReadonlySet<string>, names: readonly string[]): boolean =>
  names.some((name) => words.has(wordsOf(name).at(-1)!));

/** `names` are those of an object and of its type. */
export function isStore(names: readonly string[]): boolean {
  return endsIn(STORES, names);
}

export function isMonitor(names: readonly string[]): boolean {
  return endsIn(MONITORS, names);
}

export function isInMemory(names: readonly string[]): boolean {
  return endsIn(IN_MEMORY, names) && !isStore(names);
}

/** Whether the steps that follow this call only refine a read. Those after `getContainer` may do anything. */
export function startsQuery(name: string): boolean {
  return (
    saysRead(name) && /^(?:get$|select|find|list|search|query|scan|count|distinct|first|pluck)/.test(name)
  );
}

/** `setTag` and `addBreadcrumb` change an object in memory, unless that is a store. A bare `set` may always be a store's. */
export function isBookkeeping(name: string, receiver: readonly string[]): boolean {
  if (isMonitor(receiver) || BOOKKEEPING.has(wordsOf(name)[0]!) || listens(name)) return true;
  return /^(?:set|add)(?!Item$|Password$)[A-Z]/.test(name) && !isStore(receiver);
}

/** These are also the verbs of collections and documents in memory. */
export function mayEditMemory(name: string): boolean {
  return /^(?:set|add|append|remove|replace|delete|clear|reset|update|merge)(?![a-z])(?!.*Sync$)/.test(name);
}

export function isRefinement(name: string): boolean {
  const [first = '', ...rest] = wordsOf(name);
  return REFINES.has(first) && !rest.some((word) => WRITES.has(word));
}

export function isCarrier(name: string): boolean {
  const words = wordsOf(name);
  return words.length > 0 && words.every((word) => CARRIES.has(word));
}
