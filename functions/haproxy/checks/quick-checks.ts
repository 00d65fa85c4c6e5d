import type { Problem } from '../../../shared/dry-run/model/program.ts';
import { wordSet } from './named-paths.ts';
import type { Line } from './syntax.ts';

const PROXIES = wordSet('frontend backend listen');
const SECTIONS = wordSet(`
  acme backend cache crt-store defaults fcgi-app frontend global http-errors listen log-forward
  log-profile mailers peers program resolvers ring traces userlist`);
const NEEDS_A_SECTION = wordSet('acl bind default_backend http-request mode server use_backend');
const SERVERS = wordSet('server default-server');
const TIMED_OPTIONS = wordSet('inter fastinter downinter slowstart');

const UNIT_MS: Record<string, number> = { us: 0.001, ms: 1, s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7 };
const LONGEST_MS = 2 ** 31 - 1;

/**
 * Common faults of structure (`syntax`) and value (`schema`), worded better than HAProxy words
 * them. They refuse only what HAProxy refuses too: in any doubt the line is left to it.
 */
export function quickProblems(file: string, lines: readonly Line[]): Problem[] {
  const problems: Problem[] = [];
  const report = (line: Line, phase: string, message: string) =>
    problems.push({ phase, message, at: { file, line: line.number } });
  // Also under `.if`: the sandbox cannot vouch for a line that could not be split.
  for (const line of lines) if (line.fault) report(line, 'syntax', line.fault);
  const taken = new Map<string, number>();
  let section: readonly string[] = [];
  for (const line of unconditional(lines)) {
    const [directive = ''] = line.words;
    if (SECTIONS.has(directive)) section = line.words;
    const fault = structureFault(line, section, taken);
    if (fault) report(line, 'syntax', fault);
    if (!PROXIES.has(section[0] ?? '') && section[0] !== 'defaults') continue;
    for (const message of valueFaults(line.words)) {
      report(line, 'schema', `${section.slice(0, 2).join(' ')}: ${message}`);
    }
  }
  return problems;
}

/** After the first `.if`, only HAProxy knows which section a line is in, or whether it counts. */
function unconditional(lines: readonly Line[]): readonly Line[] {
  const first = lines.findIndex(({ words }) => words[0] === '.if');
  return first < 0 ? lines : lines.slice(0, first);
}

function structureFault(line: Line, section: readonly string[], taken: Map<string, number>) {
  const [directive = '', name] = line.words;
  if (section.length === 0 && NEEDS_A_SECTION.has(directive)) {
    return `${directive} comes before any section; move it into a frontend, backend or listen`;
  }
  if (!PROXIES.has(directive)) return undefined;
  if (!name) return `${directive} has no name; give it one`;
  if (/[^\w.:-]/.test(name)) {
    return `${directive} name: ${JSON.stringify(name)} must hold only letters, digits, "-", "_", "." and ":"`;
  }
  const keys = (directive === 'listen' ? ['frontend', 'backend'] : [directive]).map(
    (role) => `${role} ${name}`,
  );
  const earlier = keys.map((key) => taken.get(key)).find(Boolean);
  for (const key of keys) taken.set(key, earlier ?? line.number);
  return earlier ? `${directive} ${name}: line ${earlier} has that name; rename one` : undefined;
}

function valueFaults(words: readonly string[]): string[] {
  const [directive = '', second = '', third] = words;
  if (directive === 'timeout' && third) return durationFaults(`timeout ${second}`, third);
  if (directive === 'bind') return second.split(',').flatMap(portFaults);
  if (!SERVERS.has(directive) || (directive === 'server' && words.length <= 3)) return [];
  return words.flatMap((option, at) => {
    const value = words[at + 1] ?? '';
    // A server, or a cookie, may itself be called "weight".
    if ((directive === 'server' && at < 3) || !/^-?\d/.test(value)) return [];
    if (TIMED_OPTIONS.has(option)) return durationFaults(option, value);
    return option === 'weight' ? rangeFaults(option, value, [0, 256]) : [];
  });
}

function portFaults(address: string): string[] {
  const [, port] = /^(?:[\d.]*|\*|\[[\da-f:]+\]):(\d+)$/i.exec(address) ?? [];
  return port ? rangeFaults('bind port', port, [1, 65_535]) : [];
}

function rangeFaults(field: string, value: string, [least, most]: [number, number]): string[] {
  const number = Number.parseInt(value, 10);
  if (number >= least && number <= most) return [];
  return [`${field}: ${JSON.stringify(value)} must be between ${least} and ${most}`];
}

function durationFaults(field: string, value: string): string[] {
  // Some versions only warn about what follows the unit, as in "10sec".
  const [, amount, unit] = /^(\d+)(us|ms|[smhd]|$)/.exec(value) ?? [];
  const found = `${field}: ${JSON.stringify(value)}`;
  if (!amount) return [`${found} must be a whole number with a unit of us, ms, s, m, h or d`];
  const tooLong = Number(amount) * (UNIT_MS[unit || 'ms'] ?? 1) > LONGEST_MS;
  return tooLong ? [`${found} must be at most ${LONGEST_MS}ms, which is under 25 days`] : [];
}
