// Applies requests to the Engine, and answers each once a checkpoint has it in the file.
import { dirname } from 'node:path';
import type { Compiled } from '../../../compiler/index.ts';
import { StoreFailure } from '../../errors.ts';
import { checkEncoding, isUtf8, toUtf8 } from '../../input/decode.ts';
import { loadLossless } from '../../input/json/values.ts';
import { needsTimeOrder, planReading, type ReadOptions } from '../../input/plan.ts';
import { loadCalendar } from '../../input/times.ts';
import { Gap, Intake } from '../../load/intake.ts';
import { DEFAULT_SOURCE, expectedOf, Ledger, positionOf } from '../../load/ledger.ts';
import type { Store } from '../../store/store.ts';
import { collect, only } from '../body.ts';
import { postOptions } from '../parameters.ts';
import { asParameters, replyTo, type Reply } from '../refusal.ts';
import { flattenJson } from '../../input/json/document.ts';
import { Parser } from './parsing.ts';
import { Receipt } from './receipt.ts';
import { RequestSorter } from './sorting.ts';
import { newCounters, type Counters, type Writer } from './writer.ts';

export interface PostOptions {
  readonly source?: string;
  readonly allowGaps: boolean;
  readonly encoding?: string;
  readonly reading: ReadOptions;
}

/** What a query string comes to. */
interface Route extends PostOptions {
  readonly source: string;
  readonly parser: Parser;
  readonly sorts: boolean;
}

const MAX_ROUTES = 4096;
const MAX_PARSERS = 16;

/** While only long requests are being applied, checkpoints come this far apart. */
const UNAWAITED_MS = 800;

export class Ingest implements Writer {
  private ledger: Ledger;
  private readonly counts = newCounters();
  private readonly routes = new Map<string, Route>();
  private readonly parsers = new Map<string, Parser>();
  /** By numbered source, when its latest request will have been applied. */
  private readonly turns = new Map<string, Promise<unknown>>();
  private next: Promise<void> | undefined;
  private checkpointedAt = performance.now();

  private constructor(
    private readonly store: Store,
    private readonly compiled: Compiled,
  ) {
    this.ledger = new Ledger(store, compiled);
  }

  static async start(store: Store, compiled: Compiled): Promise<Ingest> {
    await Promise.all([loadCalendar(), loadLossless()]);
    const ingest = new Ingest(store, compiled);
    void ingest.ledger.engine;
    return ingest;
  }

  counters(): Counters {
    return this.counts;
  }

  async post(query: string, body: Uint8Array): Promise<Reply> {
    try {
      const route = this.routeOf(query);
      const receipt = new Receipt();
      let { ledger } = this;
      await this.inTurn(route, () => this.apply((ledger = this.ledger), route, body, receipt));
      // Even a request of resends must wait: what it skipped may not be in the file yet.
      await this.synced(ledger);
      receipt.addTo(this.counts);
      return receipt.reply();
    } catch (error) {
      return replyTo(error, asParameters);
    }
  }

  private routeOf(query: string): Route {
    let route = this.routes.get(query);
    if (route) return route;
    const options = postOptions(query);
    const key = JSON.stringify(options.reading);
    let parser = this.parsers.get(key);
    if (!parser) {
      parser = new Parser(planReading(this.compiled.policy, options.reading));
      if (this.parsers.size === MAX_PARSERS) [this.parsers, this.routes].forEach((cache) => cache.clear());
      this.parsers.set(key, parser);
    }
    if (this.routes.size === MAX_ROUTES) this.routes.clear();
    const sorts = needsTimeOrder(parser.plan, this.compiled.policy) && options.reading.time !== 'arrival';
    this.routes.set(query, (route = { ...options, source: options.source ?? DEFAULT_SOURCE, parser, sorts }));
    return route;
  }

  /** A long request lets others in between its parts, but one of the same source would take the rest for a gap. */
  private async inTurn({ source, reading }: Route, work: () => Promise<void>): Promise<void> {
    if (!reading.seq) return work();
    const turn = this.turns.get(source)?.then(work, work) ?? work();
    this.turns.set(source, turn);
    try {
      await turn;
    } finally {
      if (this.turns.get(source) === turn) this.turns.delete(source);
    }
  }

  private async apply(ledger: Ledger, route: Route, body: Uint8Array, receipt: Receipt): Promise<void> {
    const { source, allowGaps, encoding, parser } = route;
    const { plan } = parser;
    if (encoding !== undefined) await checkEncoding(encoding);
    const bytes = isUtf8(body, encoding) ? body : await collect(await toUtf8(only(body), encoding));
    if (!plan.logs && plan.format !== 'csv') flattenJson(bytes);
    const sorter = route.sorts ? new RequestSorter(plan, bytes, dirname(this.store.path)) : undefined;
    try {
      const intake = new Intake({ ledger, plan, source, allowGaps, tally: receipt.tally, onRefused: receipt.refuse });
      await parser.parse(bytes, (batch, events) => {
        receipt.notes.push(...batch.notes);
        if (!sorter?.keep(batch, events)) this.step(ledger, () => intake.take(batch, source, events));
      });
      if (sorter) await sorter.give((records) => this.step(ledger, () => intake.apply(records)));
    } catch (error) {
      if (error instanceof StoreFailure) this.replace(ledger, error);
      if (!(error instanceof Gap)) throw error;
      receipt.gap = { error: error.message, expected: expectedOf(ledger.sender(source, true)) };
    } finally {
      sorter?.close();
    }
    receipt.committed = positionOf(ledger.sender(source, plan.numbered));
  }

  private step(ledger: Ledger, apply: () => void): void {
    // A failed ledger throws here, before it can touch the connection, which its successor uses.
    void ledger.engine;
    apply();
    if (ledger.full || (ledger.holdsLock && performance.now() - this.checkpointedAt > UNAWAITED_MS))
      this.checkpoint(ledger);
  }

  /** The requests that come in one turn of the event loop, which is all that came during the last sync, share a checkpoint. */
  private async synced(ledger: Ledger): Promise<void> {
    await (this.next ??= new Promise((resolve) => setImmediate(resolve)).then(() => void (this.next = undefined)));
    this.checkpoint(ledger);
  }

  /** A ledger that has failed stays dirty, and throws its failure here for every request that was applied to it. */
  private checkpoint(ledger: Ledger): void {
    // Senders that only asked for their position would otherwise stay in memory until an event comes.
    if (!ledger.dirty) return ledger.restoreSenders();
    const start = performance.now();
    try {
      ledger.checkpoint();
    } catch (error) {
      this.replace(ledger, error as Error);
      throw error;
    }
    this.checkpointedAt = performance.now();
    this.counts.checkpoints++;
    this.counts.checkpointSeconds += (this.checkpointedAt - start) / 1000;
    this.counts.failure = null;
  }

  /** The next request starts again from the file, so the server recovers when the disk does. */
  private replace(failed: Ledger, error: Error): void {
    if (this.ledger !== failed) return;
    failed.fail(error);
    this.ledger = new Ledger(this.store, this.compiled);
    this.counts.failedCheckpoints++;
    this.counts.failure = error.message;
  }
}
