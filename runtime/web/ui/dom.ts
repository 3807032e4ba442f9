// Elements are made by calls and never from markup, so users' text stays text.

export type Child = Node | string | null | undefined | false | readonly Child[];

const HANDLERS = ['onclick', 'onchange', 'oninput', 'onsubmit', 'onkeydown'] as const;

export type Attributes = Readonly<Record<string, string | number | boolean | undefined | ((event: never) => unknown)>>;

function nodesOf(child: Child): Node[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return typeof child === 'string' ? [new Text(child)] : child ? [child as Node] : [];
}

function setAttribute(element: HTMLElement, name: string, value: string): void {
  // A Content-Security-Policy refuses the attribute, but not the property.
  if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Object.assign(element, { [name]: value });
    else if (value !== undefined && value !== false) setAttribute(element, name, value === true ? '' : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

function patch(old: Node, fresh: Node): void {
  if (old.nodeName !== fresh.nodeName) return (old as ChildNode).replaceWith(fresh);
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  for (const name of HANDLERS) Object.assign(old, { [name]: fresh[name] });
  const chosen = fresh instanceof HTMLSelectElement ? fresh.selectedIndex : undefined;
  render(old, [...fresh.childNodes]);
  if (old instanceof HTMLSelectElement && old.selectedIndex !== chosen) old.selectedIndex = chosen!;
}

/** Makes `parent` look as if it had these children, but keeps the nodes that it can, with their focus and selection. */
export function render(parent: Element, ...children: Child[]): void {
  const [olds, fresh] = [[...parent.childNodes], nodesOf(children)];
  for (const [index, node] of fresh.entries()) {
    if (index < olds.length) patch(olds[index], node);
    else parent.append(node);
  }
  for (const old of olds.slice(fresh.length)) old.remove();
}

export function select(
  label: string,
  options: readonly (readonly [value: string, text: string])[],
  chosen: string | undefined,
  choose: (value: string) => void,
): HTMLElement {
  return h(
    'select',
    { 'aria-label': label, onchange: (event: Event) => choose((event.target as HTMLSelectElement).value) },
    options.map(([value, text]) => h('option', { value, selected: value === chosen }, text)),
  );
}

/** Shows a modal dialog, which is gone once it has been closed. */
export function openDialog(title: string, kind: string, ...content: Child[]): HTMLDialogElement {
  const close = h('button', { class: 'quiet', 'aria-label': 'Close', onclick: () => dialog.close() }, '✕');
  const dialog: HTMLDialogElement = h(
    'dialog',
    { class: kind, 'aria-label': title, closedby: 'any' },
    h('header', {}, h('h2', {}, title), close),
    content,
  );
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
