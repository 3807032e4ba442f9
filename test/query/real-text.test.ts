import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { readAll, untyped } from '../input/support.ts';
import { describeRealData, realFile } from '../real-data.ts';
import { readTable } from './text-support.ts';

const bytesOf = (name: string) => readFileSync(realFile(name));
const asTexts = (rows: unknown[][]) => rows.map((row) => row.map((cell) => String(cell ?? '')));

describeRealData('public CSV files', () => {
  test('csv-spectrum gives its expected rows, as tables and as events', async () => {
    const files = readdirSync(realFile('csv-spectrum/csvs'));
    expect(files.length).toBeGreaterThan(10);
    for (const file of files) {
      const records: object[] = JSON.parse(String(bytesOf(`csv-spectrum/json/${file.replace('.csv', '.json')}`)));
      const expected = [file, Object.keys(records[0]), records.map(Object.values)];
      const bytes = bytesOf(`csv-spectrum/csvs/${file}`);
      const { names, rows } = await readTable(bytes);
      expect([file, names, asTexts(rows)]).toEqual(expected);
      const { events } = await readAll(untyped(names as string[], { time: 'arrival' }), bytes);
      expect([file, names, asTexts(events.map((event) => event.slice(1)))]).toEqual(expected);
    }
  });

  test.each([
    ['blanks', 'a b c d e f', [[null, 'NA', 'N/A', 'NONE', 'NULL', '.']]],
    [
      'mac_newlines',
      'a b c',
      [
        ['1', 2, 3],
        ['Once upon\ra time', 5, 6],
      ],
    ],
    [
      'test_empty_columns',
      'a b c',
      [
        ['a', null, null],
        [null, null, 'c'],
      ],
    ],
    ['test_no_leading_zeroes', 'a b c', [['01', '00.11', 0.1]]],
    [
      'test_utf16_little',
      'a b c',
      [
        [1, 2, '3'],
        [4, 5, 'ʤ'],
      ],
    ],
    [
      'test_utf8_bom',
      'foo bar baz',
      [
        [1, 2, '3'],
        [4, 5, 'ʤ'],
      ],
    ],
  ])('csvkit: %s', async (name, names, rows) => {
    expect(await readTable(bytesOf(`csvkit/${name}.csv`))).toMatchObject({ names: names.split(' '), rows });
  });

  test('csvkit: a name with line ends in it', async () => {
    const bytes = bytesOf('csvkit/test_header_newline.csv');
    const [names, ...rows] = parse(bytes);
    expect(await readTable(bytes)).toMatchObject({ names, rows });
  });

  test('csvkit: Latin-1 needs its encoding', async () => {
    const bytes = bytesOf('csvkit/test_latin1.csv');
    expect((await readTable(bytes)).notes.join()).toMatch(/line 3: .*--encoding/);
    expect((await readTable(bytes, { encoding: 'latin1' })).rows[1]).toEqual([4, 5, '©']);
  });

  test.each(['csvkit/ks_1033_data', 'nab/ec2_cpu_utilization_5f5533', 'nab/ec2_request_latency_system_failure'])(
    '%s gives what csv-parse gives',
    async (name) => {
      const bytes = bytesOf(`${name}.csv`);
      const [names, ...records] = parse(bytes, { trim: true });
      const isNumeric = names.map((_, column) => records.every((cells) => !Number.isNaN(Number(cells[column]))));
      const rows = records.map((cells) =>
        cells.map((cell, column) => (cell === '' ? null : isNumeric[column] ? Number(cell) : cell)),
      );
      expect(await readTable(bytes)).toMatchObject({ names, rows, notes: [] });
    },
  );
});
