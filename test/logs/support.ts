import { open } from '../../runtime/index.ts';

export const APP_FORMAT = '"<timestamp> <level> <message>"';

export const inMemory = (policy: string) => open(':memory:', { policy, every: 'manual' });

/** The whole events that some lines give, with these fields. */
export async function eventsOf(format: string, fields: string, lines: readonly string[], top = '') {
  const file = await inMemory(`${top} logs { format ${format} } stream l from logs { ${fields} raw keep forever }`);
  const report = file.putLines(lines.join('\n'));
  const events = file.get<Record<string, any>>('SELECT * FROM l');
  const templates = file.get<{ text: string }>('SELECT text FROM _precomputing_templates').map(({ text }) => text);
  await file.close();
  return { events, report, templates };
}

export const templatesOf = async (messages: readonly string[], settings = '') =>
  (
    await eventsOf(
      `${APP_FORMAT} ${settings}`,
      '',
      messages.map((message) => `1748768400 INFO ${message}`),
    )
  ).templates;

/** A different word of letters for each number, which no mask takes. */
export const wordOf = (number: number) => `q${String(number).replace(/\d/g, (digit) => 'ghjkmnpvwx'[Number(digit)])}`;
