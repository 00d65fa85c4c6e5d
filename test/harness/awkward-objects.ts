import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { pathOf } from '../../shared/cluster/api.ts';
import { Role } from '../../shared/index.ts';
import { objectOf } from './hnc.ts';

/** JSON that is too deep or too large to build as a value. `store` puts it in as it is. */
export const raw = (text) => `raw:${Buffer.from(text).toString('base64')}`;

const managedFields = (fields) => [
  {
    manager: 'tenant',
    operation: 'Update',
    apiVersion: 'v1',
    fieldsType: 'FieldsV1',
    fieldsV1: raw(fields),
  },
];

/** An API server takes 10,000 levels. These two are the most that it stores in each place. */
export const deepestFields = (levels = 9_995) =>
  managedFields(`${'{"f:a":'.repeat(levels)}{}${'}'.repeat(levels)}`);
export const deepestValue = (levels = 9_999) => raw('['.repeat(levels) + ']'.repeat(levels));

/** What takes the most memory for its length, with an integer that calls for the exact parse. */
export const densestValue = raw(`[${'[[[[]]]],'.repeat(150_000)}9223372036854775807]`);

/** Creates an object past the product's own encoder, and gives the status. */
export async function tryToStore({ transport }, resource, metadata, rest) {
  const body = JSON.stringify(objectOf(resource, metadata, rest)).replace(
    /"raw:([^"]*)"/g,
    (_, text) => atob(text),
  );
  const call = {
    method: 'POST',
    path: pathOf(resource, { namespace: metadata.namespace }),
    headers: { 'content-type': 'application/json' },
    body,
  };
  return transport(call, AbortSignal.timeout(60_000));
}

export async function store(...object) {
  const { status, body } = await tryToStore(...object);
  if (status !== 201) throw new Error(body.slice(0, 500));
}

/** A Role whose name is not UTF-8, which only a protobuf client can send. */
export async function storeRoleNamed({ transport }, namespace, bytes) {
  const field = (number, ...parts) => {
    const value = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.from([(number << 3) | 2, value.length]), value]);
  };
  const type = field(1, field(1, `${Role.group}/v1`), field(2, 'Role'));
  const call = {
    method: 'POST',
    path: pathOf(Role, { namespace }),
    headers: { 'content-type': 'application/vnd.kubernetes.protobuf' },
    body: Buffer.concat([Buffer.from('k8s\0'), type, field(2, field(1, field(1, bytes)))]),
  };
  const { status, body } = await transport(call, AbortSignal.timeout(60_000));
  if (status !== 201) throw new Error(body);
}

/**
 * Runs a job, and gives its `error`, if any, and its process's peak resident memory in MB. Only
 * Linux tells that; elsewhere it is 0, and the limit on the heap is all that holds.
 */
export async function runMeasured(stack, job) {
  let megabytes = 0;
  function sample() {
    const threads = process.platform === 'linux' ? readdirSync('/proc/self/task') : [];
    for (const pid of threads.flatMap((id) => childrenOf(id))) {
      if (!readlinkSync(`/proc/${pid}/cwd`).includes(`/functions/${job}`)) continue;
      const [, kilobytes] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
      megabytes = Math.round(kilobytes / 1024);
    }
  }
  const timer = setInterval(() => {
    try {
      sample();
    } catch {
      // The process has just ended.
    }
  }, 25);
  const error = await stack.runJob(job).catch(({ message }) => message);
  clearInterval(timer);
  if (process.platform === 'linux' && megabytes === 0) throw new Error(`${job} was never seen`);
  return { error, megabytes };
}

const childrenOf = (thread) =>
  readFileSync(`/proc/self/task/${thread}/children`, 'utf8').split(' ').filter(Boolean);
