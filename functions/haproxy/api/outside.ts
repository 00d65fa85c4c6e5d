// The params by which the operator lets a configuration reach beyond the cluster's objects.
import * as z from 'zod/mini';
import { dnsLabel } from '../../../shared/policy/param-schemas.ts';

/** A bare host means HTTPS. */
const urlOf = (host: string) => (host.includes('://') ? host : `https://${host}`);

export const originOf = (host: string) => new URL(urlOf(host)).origin;

const host = z
  .string()
  .check(
    z.refine(
      (text) => /^(https?:\/\/)?[\w.:[\]-]+$/.test(text) && URL.canParse(urlOf(text)),
      'must be such as lists.example.com or http://10.0.0.5:8080, without a path or a wildcard',
    ),
  );

const url = z
  .string()
  .check(
    z.refine(
      (text) => /^https?:\/\/[^/@]+(\/|$)/.test(text) && URL.canParse(text),
      'must be an http or https URL, without a user or a password',
    ),
  );

const seconds = z._default(z.number().check(z.gt(0), z.lte(20)), 2);

const absolutePath = (pattern: RegExp, example: string) =>
  z.string().check(z.regex(pattern, `must be an absolute path without "..", such as ${example}`));

const http = z.strictObject({
  hosts: z
    ._default(z.array(host), [])
    .check(
      z.describe(
        'The hosts that templates may fetch from. Each uses HTTPS, unless it starts with `http://`.',
      ),
    ),
  maxBytes: z
    ._default(z.int().check(z.gt(0), z.lte(4_194_304)), 1_048_576)
    .check(z.describe('The size limit for one answer, after decompression.')),
  bytesPerNamespace: z
    ._default(z.int().check(z.gt(0)), 131_072)
    .check(
      z.describe(
        'The size limit for all that is fetched for the objects of one namespace. A text counts each time that it is used.',
      ),
    ),
  timeoutSeconds: seconds.check(
    z.describe(
      'The time limit for one fetch, with its redirects. Keep it under half of the shortest deadline, or a silent URL holds up every review.',
    ),
  ),
});

const validator = z.strictObject({
  name: dnsLabel.check(z.describe('The name under which denials report this validator.')),
  url: url.check(z.describe('The URL to which the files are posted.')),
  files: z
    ._default(
      z
        .array(z.string().check(z.regex(/^[\w.*-]+$/, 'must be such as *.map')))
        .check(z.minLength(1)),
      ['haproxy.cfg'],
    )
    .check(z.describe('The names of the rendered files to send. `*` stands for any text.')),
  timeoutSeconds: seconds.check(z.describe('The time limit for its answer.')),
});

const sandbox = z.strictObject({
  paths: z
    ._default(
      z.array(
        absolutePath(/^(\/(?!\.\.?(\/|$))[\w.-]+)+(\/\*?)?$/, '/run/haproxy.pid or /run/haproxy/*'),
      ),
      [],
    )
    .check(
      z.describe(
        'The paths that exist where HAProxy runs. `/dir/*` is a directory and all below it.',
      ),
    ),
  mountPath: z
    .optional(absolutePath(/^(\/(?!\.\.?(\/|$))[\w.-]+)+\/?$/, '/etc/rendered'))
    .check(z.describe('The directory in which HAProxy finds the rendered files.')),
  variables: z
    ._default(
      z.record(z.string().check(z.regex(/^[A-Za-z_]\w*$/)), z.union([z.string(), z.number()])),
      {},
    )
    .check(z.describe("HAProxy's environment variables, each with a value to check with.")),
});

export const outsideParams = {
  http: z.prefault(http, {}).check(z.describe('What templates may fetch with `http_fetch`.')),
  validators: z
    ._default(z.array(validator).check(z.maxLength(10)), [])
    .check(
      z.describe('HTTP services of yours that also check the files, once `haproxy -c` has passed.'),
    ),
  sandbox: z
    .prefault(sandbox, {})
    .check(z.describe('The paths and variables that the configuration may use.')),
};

export type Validator = z.output<typeof validator>;
export type Allowances = z.output<typeof sandbox>;
