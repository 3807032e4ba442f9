import type { Compiled } from '../../../compiler/index.ts';
import type { Store } from '../../store/store.ts';
import { encode } from '../../web/model.ts';
import { Refusal } from '../refusal.ts';
import { Asked } from './asked.ts';
import { charts } from './charts.ts';
import { layout, pulse } from './layout.ts';
import * as tables from './tables.ts';

const PANELS = new Map<string, (asked: Asked) => unknown>(Object.entries({ layout, pulse, charts, ...tables }));

/** What one panel of the dashboard shows, as JSON. */
export function readPanel(store: Store, compiled: Compiled, panel: string, query: string): string {
  const read = PANELS.get(panel);
  if (!read) throw new Refusal(404, 'the dashboard has no such panel');
  return encode(read(new Asked(store, compiled, query)));
}
