import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Makes the folder that holds every file of the run. */
export default function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), 'gatehouse-test-'));
  provide('scratch', scratch);
  // Removing installed packages takes long. If that held the thread, vitest would not hear its
  // workers stop, and would report that they had timed out.
  return () => rm(scratch, { recursive: true, force: true });
}
