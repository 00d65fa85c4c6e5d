import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findOrInstall, installFromPyPi, PARTS } from '../harness/install-parts.ts';

/** The bridges are written for this version. With a newer one, see which of them can go. */
export const MINISTACK_VERSION = '1.5.33';

export default function setup({ provide }) {
  const kubernetes = findOrInstall(PARTS.kubernetes);
  const controllers = findOrInstall(PARTS.controllers);
  const ministack = installFromPyPi('ministack', MINISTACK_VERSION);
  if (!kubernetes || !controllers || !ministack) {
    const missing = kubernetes && controllers ? 'MiniStack' : 'Kubernetes';
    throw new Error(
      `The rehearsal could not install ${missing}. It needs micromamba on the PATH, and to reach conda-forge and PyPI.`,
    );
  }
  const scratch = mkdtempSync(join(tmpdir(), 'gatehouse-rehearsal-'));
  provide('scratch', scratch);
  provide('programs', { ...kubernetes, ...controllers, ministack });
  return () => rmSync(scratch, { recursive: true, force: true });
}
