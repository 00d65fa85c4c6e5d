import * as z from 'zod/mini';
import { exchange } from '../../../shared/dry-run/http/exchange.ts';
import type { Budget, Files, Problem } from '../../../shared/dry-run/model/program.ts';
import { Unreachable } from '../../../shared/dry-run/model/unreachable.ts';
import type { Validator } from '../api/outside.ts';

const LARGEST_VERDICT = 262_144;

const finding = z.object({
  message: z.string(),
  path: z.optional(z.string()),
  line: z.optional(z.int()),
});

/** `errors` is required, so that some other service's JSON cannot pass for consent. */
const verdict = z.object({ errors: z.array(finding), warnings: z._default(z.array(finding), []) });

/** What the operator's further validators say. They are asked side by side. */
export async function askValidators(
  validators: readonly Validator[],
  files: Files,
  budget: Budget,
): Promise<Problem[]> {
  return (await Promise.all(validators.map((one) => ask(one, files, budget)))).flat();
}

async function ask(validator: Validator, files: Files, { signal }: Budget): Promise<Problem[]> {
  const { name, url, timeoutSeconds } = validator;
  const globs = validator.files.map((glob) => glob.replaceAll('.', '\\.').replace(/\*+/g, '.*'));
  const wanted = new RegExp(`^(?:${globs.join('|')})$`);
  const sent = [...files].flatMap(([path, content]) =>
    wanted.test(path) ? { path, content } : [],
  );
  if (sent.length === 0) return [];
  const body = JSON.stringify({ protocol_version: 1, files: sent });
  const answer = await exchange(
    { url, body, headers: { 'content-type': 'application/json' } },
    { signal, timeoutSeconds, maxBytes: LARGEST_VERDICT, origins: [] },
  );
  const found = 'text' in answer ? verdictIn(answer.text) : undefined;
  if (!found) {
    const fault = 'fault' in answer ? answer.fault : 'its answer is not JSON with a list of errors';
    throw new Unreachable(`the validator ${name} gave no verdict: ${fault}`);
  }
  const problemOf = ({ message, path, line }: z.output<typeof finding>): Problem => ({
    phase: name,
    message,
    at: path && line && line > 0 ? { file: path, line } : undefined,
  });
  return [
    ...found.errors.map(problemOf),
    ...found.warnings.map((one) => ({ ...problemOf(one), warning: true })),
  ];
}

function verdictIn(text: string) {
  try {
    return z.parse(verdict, JSON.parse(text));
  } catch {
    return undefined;
  }
}
