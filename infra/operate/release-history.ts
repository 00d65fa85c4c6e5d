// What `rollout` remembers of a stack, beside its releases in CDK's assets bucket. Any machine
// that may operate the stack can therefore take it back, or go on with an interrupted rollout.
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { parseJson, stringifyJson } from '../../shared/json/codec.ts';
import { historyKey } from '../config/resource-names.ts';
import type { Release } from '../manifests/release.ts';
import { type AwsOptions, isAccessDenied } from './aws-clients.ts';

export interface Template {
  readonly Resources?: Record<
    string,
    { readonly Type: string; readonly Properties?: Record<string, unknown> }
  >;
}

/** A release as it was deployed, with all that it takes to return to it. */
export interface Snapshot {
  /** The `s3://` URL of its `release.json`. */
  readonly release: string;
  readonly template: Template;
  /** By Lambda, the version behind its alias. */
  readonly versions: Readonly<Record<string, string>>;
  /** The manifest of a cloud assembly that deploys the template. */
  readonly manifest: object;
  /** Once it has passed a watch: the digest of its template, under which its sources are saved. */
  readonly passedAs?: string;
  /** Once it is the previous release: its last `goodUntil`. */
  readonly replacedAt?: number;
}

export interface History {
  readonly formatVersion: 1;
  /** The last release that is not in doubt. */
  readonly good?: Snapshot;
  /** The one before that. */
  readonly previous?: Snapshot;
  /** A rollout has begun to replace `good`, and has not ended. */
  readonly unfinished?: boolean;
  /** When that rollout began. What the functions logged before is what a release is held against. */
  readonly goodUntil?: number;
  /** The clusters that the latest rollout brought to the stack, each with the stack it left, if any. */
  readonly arrivals?: Readonly<Record<string, string | null>>;
  /** The stack has been returned to `good`. */
  readonly rolledBack?: {
    readonly at: string;
    /** When CloudFormation last changed the stack. */
    readonly deployedAt: string;
    /** A copy, since `grantOperate` lets no release be read but the template's. */
    readonly release: Release;
  };
}

/** The objects that one stack keeps. */
export class HistoryStore {
  readonly #s3: S3Client;
  readonly #bucket: string;
  readonly #stack: string;

  /** The stack's resources are named after `stack`, and `release` is the URL of one of its releases. */
  constructor(stack: string, release: string, aws: AwsOptions) {
    this.#s3 = new S3Client(aws);
    this.#bucket = new URL(release).hostname;
    this.#stack = stack;
  }

  async read(): Promise<History> {
    const history = await this.get<History>('history');
    if (history && history.formatVersion !== 1)
      throw new Error('the stack was rolled out by a newer Gatehouse; upgrade this one');
    return history ?? { formatVersion: 1 };
  }

  write(history: History): Promise<void> {
    return this.put('history', history);
  }

  async get<T>(name: string): Promise<T | undefined> {
    const found = await this.#s3
      .send(new GetObjectCommand({ Bucket: this.#bucket, Key: historyKey(this.#stack, name) }))
      .catch((error: unknown) => {
        // To one who may not list the bucket, S3 denies a missing key.
        if (!isAccessDenied(error) && (error as Error).name !== 'NoSuchKey') throw error;
      });
    return found?.Body && (parseJson(await found.Body.transformToString()) as T);
  }

  async put(name: string, value: unknown): Promise<void> {
    const Key = historyKey(this.#stack, name);
    await this.#s3
      .send(new PutObjectCommand({ Bucket: this.#bucket, Key, Body: stringifyJson(value) }))
      .catch((cause: unknown) => {
        throw new Error(`cannot write s3://${this.#bucket}/${Key}`, { cause });
      });
  }
}
