import { readFileSync } from 'node:fs';
import type { Architecture } from '../artifacts/layer.ts';

/** The magic number, 64 bits, little-endian. */
const IDENTITY = Buffer.from('\x7fELF\x02\x01', 'latin1');
const MACHINE_OFFSET = 18;
const MACHINES: Record<number, Architecture> = { 62: 'x86_64', 183: 'arm64' };

/** The Lambda architecture that can run this binary. */
export function architectureOf(binary: string): Architecture {
  const content = readFileSync(binary);
  const isElf = content.subarray(0, IDENTITY.length).equals(IDENTITY);
  const architecture = isElf ? MACHINES[content.readUInt16LE(MACHINE_OFFSET)] : undefined;
  if (architecture) return architecture;
  throw new Error(
    `${binary} is not a Linux binary for x86_64 or arm64; pass one with --binary, in a Linux container if need be`,
  );
}
