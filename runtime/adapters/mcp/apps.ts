// An MCP App is a view that a client shows for a tool. The tool's `_meta.ui` names the view, and says who may call it.

type Meta = { readonly ui?: { readonly visibility?: unknown } } | undefined;

export function belongsToApp(meta: unknown): boolean {
  return !!(meta as Meta)?.ui;
}

/** False for a tool that only the view may call, such as the one behind a button that confirms a purchase. */
export function isForModels(meta: unknown): boolean {
  const visibility = (meta as Meta)?.ui?.visibility;
  return !Array.isArray(visibility) || visibility.includes('model');
}
