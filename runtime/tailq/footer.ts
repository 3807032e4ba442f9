const [WRAP_OFF, WRAP_ON, ERASE_BELOW] = ['\x1b[?7l', '\x1b[?7h', '\r\x1b[J'];

/** Lines under the terminal's cursor that are drawn again and again. They must be erased before anything is printed. */
export class Footer {
  private shown: string | undefined;

  constructor(private readonly terminal: NodeJS.WriteStream) {}

  get height(): number {
    return Math.max(1, (this.terminal.rows || 24) - 1);
  }

  /** The lines must be printable. The terminal cuts long ones, and the cursor returns to the first. */
  draw(lines: readonly string[]): void {
    const fitting = lines.slice(0, this.height);
    const back = fitting.length > 1 ? `\x1b[${fitting.length - 1}A` : '';
    const frame = `${ERASE_BELOW}${WRAP_OFF}${fitting.join('\n')}${WRAP_ON}${back}\r`;
    if (frame !== this.shown) this.terminal.write((this.shown = frame));
  }

  erase(): void {
    if (this.shown !== undefined) this.terminal.write(ERASE_BELOW);
    this.shown = undefined;
  }
}
