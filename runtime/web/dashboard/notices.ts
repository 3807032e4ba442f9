// What is shown in place of data.
import type { Layout, StreamLayout } from '../model.ts';
import { h, render } from '../ui/dom.ts';
import { ask, parametersOf, session } from './client.ts';
import type { Panel } from './table-panel.ts';

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function curlLine({ streams }: Layout, { name, example }: StreamLayout): string {
  const url = new URL('v1/events', location.href);
  if (example !== null)
    url.search = String(
      parametersOf([
        ['stream', streams.length > 1 ? name : undefined],
        ['time', 'arrival'],
      ]),
    );
  return [
    `curl ${quoted(url.href)}`,
    ...(session.token === null ? [] : ['-H "Authorization: Bearer $WRITE_TOKEN"']),
    `--data-binary ${example === null ? '@app.log' : quoted(example)}`,
  ].join(' \\\n  ');
}

export function emptyPage(layout: Layout, stream: StreamLayout): Panel {
  const element = h('section', { class: 'card notice' });
  const line = curlLine(layout, stream);
  const copy = (): Promise<void> => {
    getSelection()?.selectAllChildren(element.querySelector('pre')!);
    return navigator.clipboard?.writeText(line);
  };
  const howToSend = [
    h(
      'p',
      {},
      stream.example === null
        ? 'Send a log file:'
        : 'Send JSON or CSV. This counts one made-up event at the present time, for good:',
    ),
    h('pre', {}, line),
    h('button', { onclick: copy }, 'Copy'),
  ];
  const draw = (isReadOnly: boolean): void =>
    render(
      element,
      h('h2', {}, `No events in ${stream.name} yet`),
      isReadOnly
        ? h('p', {}, `This server only reads. Write to ${layout.file} with "precomputing put" or SQL.`)
        : howToSend,
      h('p', { class: 'muted' }, 'This page fills in as soon as an event has been counted.'),
    );
  void ask<{ server: { read_only: boolean } }>('v1/stats').then(
    ({ server }) => draw(server.read_only),
    () => draw(false),
  );
  return { element, refresh: () => {} };
}

export function tokenPage(wasRefused: boolean, onToken: () => void): Panel {
  const input = h('input', {
    type: 'password',
    'aria-label': 'Token',
    autocomplete: 'off',
    required: true,
    pattern: '\\s*[!-~]+\\s*',
    title: 'A token is ASCII, without spaces',
  });
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    session.token = input.value.trim();
    onToken();
  };
  const element = h(
    'form',
    { class: 'card notice', onsubmit },
    h('h2', {}, 'This server needs a token'),
    h('p', { class: 'muted' }, 'A read token is enough. It is kept until this tab is closed.'),
    input,
    wasRefused && h('p', { class: 'alarm', role: 'alert' }, 'The server does not know that token.'),
    h('button', { class: 'primary' }, 'Open the dashboard'),
  );
  queueMicrotask(() => input.focus());
  return { element, refresh: () => {} };
}
