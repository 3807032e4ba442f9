// The dashboard's frame. It asks every second whether the file has changed, and lets the open tab's panels know.
import type { Layout, Pulse } from '../model.ts';
import { h, render } from '../ui/dom.ts';
import { counted, Times } from '../ui/format.ts';
import { ask, pathOf, Refused, session } from './client.ts';
import { emptyPage, tokenPage } from './notices.ts';
import './page.css';
import { sendersPage, streamPage, templatesPage } from './pages.ts';
import { here, linkTo } from './place.ts';
import type { Panel } from './table-panel.ts';

const PULSE_MS = 1000;
const PULSE_TIMEOUT_MS = 10_000;

interface Tab {
  readonly id: string;
  readonly label: string;
  readonly badge?: string;
  open(): Panel;
}

const [top, trouble, main] = [h('div'), h('div', { class: 'trouble', role: 'alert' }), h('main')];
document.body.append(h('header', { class: 'top' }, top), trouble, main);

let file: { readonly layout: Layout; readonly times: Times; readonly pulse: Pulse; readonly heard: Date } | undefined;
let shown: { readonly id: string; readonly page: Panel } | undefined;
let problem: string | undefined;

function tabsOf({ layout, times, pulse }: NonNullable<typeof file>): Tab[] {
  const badge = pulse.rejects > 0 ? counted(pulse.rejects, 'reject') : undefined;
  return [
    ...layout.streams.map((stream, at) => ({
      id: stream.name,
      label: stream.name,
      open: () =>
        pulse.clocks[at] === null
          ? emptyPage(layout, stream)
          : streamPage(stream, times, () => file!.pulse.clocks[at]!),
    })),
    ...(layout.hasLogs ? [{ id: '/templates', label: 'Templates', open: () => templatesPage(layout, times) }] : []),
    { id: '/senders', label: 'Senders', badge, open: () => sendersPage(layout, times) },
  ];
}

function open(id: string, page: Panel): void {
  shown?.page.destroy?.();
  shown = { id, page };
  main.replaceChildren(page.element);
}

function askForToken(wasRefused: boolean): void {
  [session.token, file, problem] = [null, undefined, undefined];
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  open(
    '',
    tokenPage(wasRefused, () => void watch()),
  );
  draw();
}

function draw(): void {
  const tabs = file ? tabsOf(file) : [];
  const current = tabs.find(({ id }) => id === here().tab) ?? tabs[0];
  const link = (tab: Tab): HTMLElement =>
    h(
      'a',
      { href: linkTo({ ...here(), tab: tab.id, filter: new Map() }), 'aria-current': tab === current && 'page' },
      tab.label,
      tab.badge && [' ', h('span', { class: 'badge' }, tab.badge)],
    );
  document.title = file ? `${current.label} · ${file.layout.file}` : 'precomputing';
  render(
    top,
    h('img', { src: 'assets/icon.svg', alt: '', width: 22, height: 22 }),
    h('h1', {}, file?.layout.file ?? 'precomputing'),
    h('nav', {}, tabs.map(link)),
    file && h('span', { class: `state${problem ? ' down' : ''}` }, problem ? 'Offline' : 'Live'),
    file && session.token !== null && h('button', { class: 'quiet', onclick: () => askForToken(false) }, 'Sign out'),
  );
  render(
    trouble,
    problem &&
      `${problem}. Trying again.${file ? ` This is how things stood at ${file.heard.toLocaleTimeString()}.` : ''}`,
  );
  if (!file) return;
  const id = `${current.id} ${file.pulse.layout}`;
  if (id !== shown?.id) open(id, current.open());
  shown!.page.refresh(file.pulse.version);
}

async function listen(): Promise<void> {
  const pulse = await ask<Pulse>(pathOf('pulse'), PULSE_TIMEOUT_MS);
  const layout = pulse.layout === file?.pulse.layout ? file.layout : await ask<Layout>(pathOf('layout'));
  file = { layout, pulse, times: layout === file?.layout ? file.times : new Times(layout.zone), heard: new Date() };
}

let watching: object | undefined;

/** Runs until a token is needed. */
async function watch(): Promise<void> {
  const turn = (watching = {});
  const { token } = session;
  for (; ; await new Promise((resolve) => setTimeout(resolve, PULSE_MS))) {
    if (turn !== watching || token !== session.token) return;
    if (document.hidden) continue;
    const error = await listen().catch((caught: Error) => caught);
    if (token !== session.token) return void (file = undefined);
    if (error instanceof Refused && error.status === 401) return askForToken(token !== null);
    problem =
      (error &&
        (error instanceof Refused ? `The server cannot answer: ${error.message}` : 'The server cannot be reached')) ||
      undefined;
    draw();
  }
}

addEventListener('hashchange', draw);
draw();
void watch();
