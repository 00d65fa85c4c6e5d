// `pattern`, `anyPattern`, `deny` and `foreach`, with Kyverno's messages.
import { isRecord } from '../../json/values.ts';
import { compileConditions } from '../conditions/conditions.ts';
import { compileLoop, type Nesting } from '../context/loop.ts';
import { type Outcome, PASS, RuleError } from '../model/result.ts';
import type { Check } from '../model/rule-bodies.ts';
import { resolveReferences } from '../variables/references.ts';
import type { Scope } from '../variables/scope.ts';
import { compileValue, hasVariables } from '../variables/substitute.ts';
import type { Render } from '../variables/template.ts';
import { compilePattern, type Matcher } from './pattern.ts';

/** `subject` is what a pattern is laid over: the object, or an element of a loop. */
export type Checker = (scope: Scope, subject: unknown) => Outcome;

export interface Wording extends Nesting {
  readonly rule: string;
  readonly message: Render<string>;
}

const UNMET: Outcome = { status: 'skip', message: 'conditional anchor mismatch' };
const NO_TURN: Outcome = { status: 'skip', message: 'foreach had no element to judge' };
const fail = (message: string): Outcome => ({ status: 'fail', message });

export function compileCheck(check: Check, wording: Wording): Checker {
  if (check.deny) return compileDeny(check.deny, wording);
  if (check.foreach) return compileForeach(check.foreach, wording);
  const patterns = (check.anyPattern ?? [check.pattern]).map(compileMatcher);
  const nameOf = (at: number) => (check.anyPattern ? `${wording.rule}[${at}]` : wording.rule);
  return (scope, subject) => {
    let failures = '';
    for (let at = 0; at < patterns.length; at++) {
      const miss = patterns[at]?.(scope)(subject);
      if (!miss) return PASS;
      if (!miss.skips) failures += ` rule ${nameOf(at)} failed at path /${miss.path}`;
    }
    if (!failures) return UNMET;
    const message = wording.message(scope);
    return fail(`validation error:${message && ` ${message.replace(/\.?$/, '.')}`}${failures}`);
  };
}

function compileMatcher(written: unknown): Render<Matcher> {
  const pattern = resolveReferences(written);
  if (hasVariables(pattern)) {
    const render = compileValue(pattern);
    return (scope) => compilePattern(render(scope));
  }
  const matcher = compilePattern(pattern);
  return () => matcher;
}

function compileDeny(
  { conditions }: NonNullable<Check['deny']>,
  { rule, message }: Wording,
): Checker {
  const denies = compileConditions(conditions);
  return (scope) => {
    const reasons: string[] = [];
    if (!denies(scope, reasons)) return PASS;
    const text = [message(scope), ...reasons].filter(Boolean).join('; ');
    return fail(text || `validation error: rule ${rule} failed`);
  };
}

function compileForeach(loops: NonNullable<Check['foreach']>, wording: Wording): Checker {
  const compiled = loops.map((loop) => ({
    run: compileLoop(loop, wording),
    check: compileCheck(loop, { ...wording, depth: wording.depth + 1 }),
    elementScope: loop.elementScope,
  }));
  return (outer, subject) => {
    let outcome = NO_TURN;
    for (const { run, check, elementScope } of compiled) {
      run(outer, (scope, element) => {
        if (elementScope && !isRecord(element))
          throw new RuleError('elementScope needs a list of objects');
        const found = check(scope, (elementScope ?? isRecord(element)) ? element : subject);
        if (found.status !== 'skip') outcome = found;
        return found.status === 'fail';
      });
      if (outcome.status === 'fail') return fail(`validation failure: ${outcome.message}`);
    }
    return outcome;
  };
}
