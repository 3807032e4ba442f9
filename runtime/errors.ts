/** A failure that the user can act on. The message is whole: it names the place, the cause and the fix. */
export class Failure extends Error {
  override readonly name: string = 'Failure';
}

/** The command or call itself was wrong, as opposed to the data or the machine. */
export class UsageError extends Failure {
  override readonly name: string = 'UsageError';
}

/** The SQLite file could not be read or written. The message names it. */
export class StoreFailure extends Failure {}
