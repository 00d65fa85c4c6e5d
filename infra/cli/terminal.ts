import { fstatSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';

const writeToStdout = process.stdout.write.bind(process.stdout);

/** Standard output, for results alone: what else writes to `process.stdout` reaches standard error. */
export const output = new Writable({
  write(chunk: Buffer, _encoding, done) {
    if (!fstatSync(1).isFile()) return void writeToStdout(chunk, done);
    try {
      // `process.stdout` does not notice when a full disk takes only a part.
      writeFileSync(1, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  },
});

/** Names and messages come from users' objects, and must not be able to drive the terminal. */
export function plainText(text: string): string {
  return text.replace(
    /[^\P{Cc}\n]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Progress and warnings. Standard output is kept for results. */
export function tell(message: string): void {
  process.stderr.write(`${plainText(message)}\n`);
}

export function print(text: string): void {
  output.write(`${plainText(text)}\n`);
}
