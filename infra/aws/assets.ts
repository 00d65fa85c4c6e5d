import { chmodSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { AssetStaging, FileSystem } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';

/**
 * A folder as a function's or a layer's code. CDK's own hash ignores modes, so under it an
 * unreadable copy that is already in the bucket would be deployed again.
 */
export function codeIn(dir: string): Code {
  const assetHash = FileSystem.fingerprint(dir, { extraHash: 'world-readable' });
  return Code.fromAsset(dir, { assetHash });
}

/**
 * Lambda keeps the modes that files have in the zip, and runs as a user who does not own them.
 * CDK makes its copies under the caller's umask, so it is the copies that are changed.
 */
export function makeAssetsReadable(scope: Construct): void {
  for (const child of scope.node.findAll()) {
    if (child instanceof AssetStaging) makeReadable(child.absoluteStagedPath);
  }
}

function makeReadable(path: string): void {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return;
  const isExecutable = stats.isDirectory() || (stats.mode & 0o100) !== 0;
  chmodSync(path, isExecutable ? 0o755 : 0o644);
  if (stats.isDirectory()) for (const name of readdirSync(path)) makeReadable(join(path, name));
}
