import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Makes the folder that holds every file of the run. */
export default function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), 'gatehouse-test-'));
  provide('scratch', scratch);
  return () => rmSync(scratch, { recursive: true, force: true });
}
