import { Refusal } from './refusal.ts';

/** The bytes that all requests together may hold in memory. */
export class Budget {
  used = 0;

  constructor(private readonly limit: number) {}

  /** Whoever takes bytes gives them back with `release`. */
  take(bytes: number): void {
    if (this.used + bytes > this.limit) throw new Refusal(503, 'the server is busy, and did nothing; try again');
    this.used += bytes;
  }

  release(bytes: number): void {
    this.used -= bytes;
  }
}
