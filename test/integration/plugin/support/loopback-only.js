// `next dev` asks the npm registry for its latest version, and no setting turns that off.

const { fetch } = globalThis;

globalThis.fetch = (resource, options) =>
  String(resource.url ?? resource).startsWith('https:')
    ? Promise.reject(new TypeError('The tests stay on loopback.'))
    : fetch(resource, options);
