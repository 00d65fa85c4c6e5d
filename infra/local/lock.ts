import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const LOCK_FILE = 'gatehouse.lock';

/** Keeps other runs from writing to `dir` until this process ends. Throws if one is at it now. */
export function lockFolder(dir: string): void {
  const file = join(dir, LOCK_FILE);
  mkdirSync(dir, { recursive: true });
  try {
    writeFileSync(file, `${process.pid}\n`, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const holder = Number(readFileSync(file, 'utf8'));
    if (isAnotherProcess(holder)) {
      throw new Error(
        `another run of gatehouse, process ${holder}, is using ${dir}; stop it, or use another folder. If there is none, delete ${file}`,
      );
    }
    // A run that was killed left it behind.
    rmSync(file, { force: true });
    writeFileSync(file, `${process.pid}\n`, { flag: 'wx' });
  }
  process.once('exit', () => rmSync(file, { force: true }));
}

/** In a container, each run may get the same number. */
function isAnotherProcess(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
