import { compile } from '../../compiler/index.ts';
import { read } from '../../runtime/read/read.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { workspace } from './support/cli.ts';

const POLICY = `stream m { key code  key dev integer  value v integer  raw keep forever  rollup 1m keep forever }
  precompute total = sum(m.v) by code, dev
  precompute yearly = sum(m.v) per year`;

const { create, path, sql } = workspace();
create(
  'm.db',
  POLICY,
  `INSERT INTO m VALUES (60, '200', 9007199254740993, 1), (61, '200', 9007199254740993, 2), (62, '200', 7, 4),
    (120, NULL, 7, 8), (121, '', 7, 16);`,
);
const store = openStore(path('m.db'), { access: 'read' });
afterAll(() => store.close());
const compiled = compile(POLICY);
const rows = (name: string, where?: any) => [...read(store, compiled, name, where).rows];
const values = (name: string, where?: any) => rows(name, where).map((row) => row.at(-1));

test.each(
  [
    [{ code: '200', dev: 9007199254740993n }, [3]],
    [{ dev: '9007199254740993', CODE: 200 }, [3]],
    [{ code: 200 }, [4, 3]],
    [{ code: null, dev: 7 }, [8]],
    [{ code: '', dev: 7 }, [16]],
    [{ code: "x' OR 1 --", dev: 7 }, []],
  ].map(([where, expected], index) => ({ index, where, expected })),
)('filter $index finds keys as they are stored', ({ where, expected }) => {
  expect(values('total', where)).toEqual(expected);
});

test('periods, windows and raw events can be filtered', () => {
  expect(rows('yearly', { period: 1970 })).toEqual([['1970', 31]]);
  expect(rows('m_1m', { w: 120 })).toHaveLength(2);
  expect(values('m', { dev: 7 })).toEqual([4, 8, 16]);
});

test.each([
  ['total', { cod: 'a' }, 'total has no column "cod"; did you mean "code"?'],
  ['total', { dev: 1.5 }, 'the filter on "dev" must be'],
  ['total', { code: undefined }, 'the filter on "code" must be'],
  ['SELECT 1', { code: 'a' }, 'write a WHERE clause'],
])('%s with %j is refused', (name, where, message) => {
  expect(() => rows(name, where)).toThrow(message);
});

test('a pragma is refused before it can change the connection', () => {
  expect(() => rows('; EXPLAIN PRAGMA query_only = OFF')).toThrow('only SQL that reads');
  expect(rows('SELECT * FROM pragma_query_only')).toEqual([[1]]);
});

test('a repeated lookup sees new events', () => {
  expect(values('total', { code: 'new', dev: 1 })).toEqual([]);
  sql('m.db', `INSERT INTO m VALUES ('1971-01-01', 'new', 1, 32)`);
  expect(values('total', { code: 'new', dev: 1 })).toEqual([32]);
});
