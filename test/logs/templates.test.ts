import fc from 'fast-check';
import { RE2JS } from 're2js';
import { generateLines, groupingAccuracy } from '../../bench/logs/generate.ts';
import { TUNED } from '../../bench/logs/styles.ts';
import { diffFiles } from '../../runtime/diff/diff.ts';
import { open } from '../../runtime/index.ts';
import { MAX_PER_LEAF, MAX_TEMPLATES } from '../../runtime/logs/drain.ts';
import { isSinglePath, loadPatterns, replacer } from '../../runtime/logs/patterns.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { workspace } from '../cli/support/cli.ts';
import { check } from '../property/support/check.ts';
import { APP_FORMAT, eventsOf, templatesOf, wordOf } from './support.ts';

describe('masks', () => {
  test.each([
    ['took 12ms, -3.5 or 1,234,567.', 'took <*>, <*> or <*>.'],
    ['id deadbeef 0x1F 123e4567-e89b-12d3-a456-426614174000 decade', 'id <*> <*> <*> decade'],
    ['from 10.0.0.1:80 (fe80::1) aa:bb:cc:dd:ee:ff', 'from <*> (<*>) <*>'],
    ['mail ann@example.com via smtp.example.org: done...', 'mail <*> via <*>: done...'],
    [String.raw`open /etc/hosts ./a ~/b C:\c https://example.com/?q=a I/O`, 'open <*> <*> <*> <*> <*> I/O'],
    ['set user=ann, note="two words" (by=bob) empty=', 'set user=<*>, note=<*> (by=<*>) empty=<*>'],
    [`can't find "my file" or 'that one'`, `can't find "<*>" or '<*>'`],
    ['java.io.IOException:   Größe\tzu groß', 'java.io.IOException: Größe zu groß'],
  ])('%s', async (message, template) => expect(await templatesOf([message])).toEqual([template]));

  test("a policy's masks come first, and may span words", async () => {
    const masks = 'mask "(?i)bearer [a-z]+"  mask "tok_[a-z]+"  mask "z*"';
    expect(await templatesOf(['saw Bearer abc and tok_secret here'], masks)).toEqual(['saw <*> and <*> here']);
  });

  test('one wildcard stands for the rest of a long message', async () => {
    const [template, ...others] = await templatesOf([300, 5000].map((count) => 'word '.repeat(count)));
    expect([template, others]).toEqual([`${'word '.repeat(99)}<*>`, []]);
  });

  test('a mask that JavaScript may match gives what RE2 gives', async () => {
    await loadPatterns();
    const set = fc.constantFrom('a', 'b', '[ab]', '[^a]', '\\d', '\\w', '\\S', '.', '\\.', ' ', '[0-9a-f]');
    const atom = fc
      .tuple(set, fc.constantFrom('', '', '+', '*', '?', '{2}', '{1,}', '{0,2}'))
      .map((parts) => parts.join(''));
    const pattern = fc.array(fc.oneof({ arbitrary: atom, weight: 5 }, fc.constantFrom('\\b', '^', '$')), {
      minLength: 1,
      maxLength: 4,
    });
    const text = fc.string({ unit: fc.constantFrom('a', 'b', '1', '.', ' ', 'é', '😀', '\u00a0'), maxLength: 12 });
    check(
      400,
      fc.property(pattern.map((atoms) => atoms.join('')).filter(isSinglePath), text, (source, subject) => {
        const expected = RE2JS.compile(source)
          .matcher(subject)
          .replaceAll((match: string) => match && '#');
        expect(replacer(source, '#')(subject)).toBe(expected);
      }),
    );
  });

  test.each(['(a+)+b', 'a*a*b', 'a?a?aa', '\\w+\\d*x?\\d', 'a|a', '.*x', 'a+?b'])('%s is left to RE2', (source) =>
    expect(isSinglePath(source)).toBe(false),
  );
});

describe('grouping', () => {
  test.each([
    [
      ['user ann logged in', 'user bob logged in', 'user ann logged out'],
      ['user <*> logged in', 'user ann logged out'],
    ],
    [
      ['link to db opened', 'link to db closed'],
      ['link to db opened', 'link to db closed'],
    ],
    [
      ['done in ms=1', 'done in rows=1'],
      ['done in ms=<*>', 'done in rows=<*>'],
    ],
    [['ann signed in', 'bob signed in', 'eve signed in'], ['<*> signed in']],
    [
      ['starting the mail queue', 'stopping the mail queue'],
      ['starting the mail queue', 'stopping the mail queue'],
    ],
    [
      ['1 2 3', '4 5 6', 'all is well', ''],
      ['<*> <*> <*>', 'all is well', ''],
    ],
    [['order moved to paid', 'order moved to shipped'], ['order moved to <*>']],
    [
      ['pump failed to start', 'pump failed to stop'],
      ['pump failed to start', 'pump failed to stop'],
    ],
  ])('%j', async (messages, templates) => expect(await templatesOf(messages)).toEqual(templates));

  test('similarity and depth are heeded', async () => {
    const messages = ['job mail ran here', 'job index ran here'];
    expect(await templatesOf(messages)).toEqual(['job <*> ran here']);
    expect(await templatesOf(messages, 'templates similarity 0.8')).toEqual(messages);
    expect(await templatesOf(messages, 'templates depth 5')).toEqual(messages);
  });

  test('most lines of generated logs are in exactly their true group', async () => {
    const accuracies = [];
    for (const style of Object.values(TUNED)) {
      const lines = [...generateLines(style, 1000, 7)];
      const { events } = await eventsOf(
        style.format,
        'key template',
        lines.map(({ text }) => text),
      );
      accuracies.push(
        groupingAccuracy(
          lines.map(({ group }) => group),
          events.map(({ template }) => template),
        ),
      );
    }
    expect(accuracies.reduce((sum, accuracy) => sum + accuracy) / accuracies.length).toBeGreaterThan(0.9);
  });

  test('accuracy counts neither a split nor a merged group', () =>
    expect(groupingAccuracy([0, 0, 1, 1, 2, 3, 4, 4], [...'aabcddee'])).toBe(0.5));
});

describe('the file is the same however the lines arrive', () => {
  const { path } = workspace();
  let files = 0;

  /** Loads each part in turn. After a part, the file is reopened or gets a checkpoint. */
  async function load(settings: string, parts: readonly (readonly [messages: string[], reopens: boolean])[]) {
    const name = path(`${files++}.db`);
    const policy = `logs { format ${APP_FORMAT} ${settings} }
      stream l from logs { key template  rollup 1d keep forever  samples 2 per 1d }`;
    const options = { policy, sync: 'normal', every: 'manual' } as const;
    let file = await open(name, options);
    for (const [messages, reopens] of parts) {
      file.putLines(messages.map((message) => `${1748768400.5 + message.length} INFO ${message}`).join('\n'));
      await (reopens ? file.close() : file.checkpoint());
      if (reopens) file = await open(name, options);
    }
    const templates = file.get<{ n: number; branch: string | null }>('_precomputing_templates');
    await file.close();
    return { name, templates };
  }

  function differences(...names: string[]) {
    const [first, second] = names.map((name) => openStore(name, { access: 'read' }));
    const found = diffFiles(first, second).differences;
    for (const store of [first, second]) store.close();
    return found;
  }

  async function expectSame(settings: string, parts: readonly (readonly [string[], boolean])[]) {
    const all = parts.flatMap(([messages]) => messages);
    const [whole, cut] = [await load(settings, [[all, false]]), await load(settings, parts)];
    expect(cut.templates).toEqual(whole.templates);
    expect(differences(whole.name, cut.name)).toEqual([]);
    expect(whole.templates.reduce((sum, { n }) => sum + n, 0)).toBe(all.length);
    return whole.templates;
  }

  test('for any messages', () => {
    const word = fc.constantFrom('ann', 'bob', 'eve', 'opened', 'closed', 'to', '7', 'k=1', '<*>', 'é');
    const message = fc.array(word, { minLength: 2, maxLength: 4 }).map((words) => words.join(' '));
    const part = fc.tuple(fc.array(message, { maxLength: 60, size: 'max' }), fc.boolean());
    const settings = fc.constantFrom('', 'templates depth 3', 'templates depth 6 similarity 0.3');
    return check(
      8,
      fc.asyncProperty(
        settings,
        fc.array(part, { minLength: 2, maxLength: 5 }),
        async (...given) => void (await expectSame(...given)),
      ),
    );
  });

  test('past the limits, where the stalest templates are retired', async () => {
    const unlike = (number: number): string =>
      Array.from({ length: number % 5 === 0 ? 2 : 3 + (number % 37) }, (_, at) => wordOf(100 * number + at))
        .join(' ')
        .toUpperCase();
    const messages = Array.from({ length: 1.5 * MAX_TEMPLATES }, (_, number) =>
      number % 50 === 1 ? 'still here' : unlike(number),
    );
    const cuts = [0, 3000, 9000, 13_000, messages.length];
    const templates = await expectSame(
      '',
      cuts.slice(1).map((end, index) => [messages.slice(cuts[index], end), true]),
    );
    const living = templates.filter(({ branch }) => branch !== null);
    expect(templates.length).toBeGreaterThan(1.4 * MAX_TEMPLATES);
    expect(living.length).toBeLessThanOrEqual(MAX_TEMPLATES);
    expect(living.filter(({ branch }) => branch === '2 <*>').length).toBeLessThanOrEqual(MAX_PER_LEAF);
    expect(living).toContainEqual(expect.objectContaining({ text: 'still here', n: messages.length / 50 }));
  });
});
