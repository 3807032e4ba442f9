// The pickers of a stream's range and keys.
import type { Page } from '../model.ts';
import { h, openDialog, render, select, type Child } from '../ui/dom.ts';
import { Feed, Lane, pathOf } from './client.ts';
import { go, here, pick } from './place.ts';
import type { Subject } from './subject.ts';
import { failure } from './table-panel.ts';

function chooseKey(subject: Subject, key: string): void {
  let entered = false;
  const choices = h('div', { class: 'choices' });
  const takeFirst = (): void => choices.querySelector('button')?.click();
  const oninput = (): void => {
    entered = false;
    feed.refresh();
  };
  const search = h('input', {
    type: 'search',
    placeholder: 'Search',
    'aria-label': `Search ${key}`,
    autofocus: true,
    oninput,
  });
  const dialog = openDialog(`Filter by ${key}`, 'keys', search, choices);
  const feed = new Feed<Page>(new Lane(), {
    element: choices,
    path: () => pathOf('keys', Object.entries({ stream: subject.layout.name, key, search: search.value })),
    fail: (message) => render(choices, failure(message)),
    show: (page) => {
      subject.learn(page);
      render(
        choices,
        page.rows.map(([value]) =>
          h('button', { onclick: () => (dialog.close(), subject.pick(key, value)) }, subject.nameOf(key, value)),
        ),
        page.rows.length === 0 && h('p', { class: 'nothing' }, 'Nothing matches.'),
        page.hasMore && h('p', { class: 'nothing' }, 'There are more. Type to find them.'),
      );
      if (entered) takeFirst();
    },
  });
  dialog.onkeydown = (event) => {
    const stops = [search, ...choices.querySelectorAll('button')];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) stops[stops.findIndex((stop) => stop === event.target) + move]?.focus();
    else if (event.key !== 'Enter' || event.target !== search) return;
    else if (choices.ariaBusy === 'true') entered = true;
    else takeFirst();
    event.preventDefault();
  };
  feed.refresh();
}

function keyPicker(subject: Subject, key: string): HTMLElement {
  const value = subject.filter.get(key);
  const isSet = value !== undefined;
  return h(
    'div',
    { class: `joined${isSet ? ' set' : ''}` },
    h(
      'button',
      { class: 'pick', 'aria-haspopup': 'dialog', onclick: () => chooseKey(subject, key) },
      h('span', { class: 'muted' }, `${key}: `),
      isSet ? subject.nameOf(key, value) : 'any',
    ),
    isSet && h('button', { 'aria-label': `Any ${key}`, onclick: () => pick(key) }, '✕'),
  );
}

function rangePicker(subject: Subject): Child {
  const { span } = here();
  const shift = (label: string, sign: string, lengths: number): HTMLElement => {
    const onclick = (): void => {
      const [from, to] = here().span ?? subject.shown ?? [];
      if (from !== undefined && to !== undefined)
        go({ span: [from + lengths * (to - from), to + lengths * (to - from)] });
    };
    const isPossible = span !== undefined || (lengths < 0 && subject.range !== 'all');
    return h(
      'button',
      {
        'aria-label': label,
        title: label,
        'aria-disabled': String(!isPossible),
        onclick: () => isPossible && onclick(),
      },
      sign,
    );
  };
  const buttons = subject.layout.ranges.map((range) =>
    h(
      'button',
      { 'aria-pressed': String(!span && range === subject.range), onclick: () => go({ range, span: undefined }) },
      range === 'all' ? 'All' : range,
    ),
  );
  return h(
    'div',
    { class: 'joined ranges', role: 'group', 'aria-label': 'Range' },
    shift('Earlier', '←', -1),
    buttons,
    shift('Later', '→', 1),
  );
}

export function toolbar(subject: Subject): Child {
  const { keys, ranges } = subject.layout;
  const splits = subject.freeKeys.map((key) => [key, `Split by ${key}`] as const);
  return [
    ranges.length > 0 && rangePicker(subject),
    keys.map((key) => keyPicker(subject, key)),
    ranges.length > 0 &&
      splits.length > 0 &&
      select('Split', [...splits, ['', 'No split']], subject.by ?? '', (by) => go({ by })),
  ];
}
