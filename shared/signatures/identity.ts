import type { X509Certificate } from 'node:crypto';
import { RE2JS } from 're2js';
import { ownValue } from '../json/values.ts';
import { ALTERNATIVE_NAMES, extensionsOf } from './certificates.ts';
import type { Identity, Match } from './demand.ts';
import { childrenOf, descend, readDer, TAGS } from './der.ts';
import { quoted, Rejection } from './rejection.ts';

const FULCIO = '1.3.6.1.4.1.57264.1';
/** The last arc of each OID. */
export const FULCIO_EXTENSIONS = {
  githubWorkflowTrigger: 2,
  githubWorkflowSha: 3,
  githubWorkflowName: 4,
  githubWorkflowRepository: 5,
  githubWorkflowRef: 6,
  buildSignerURI: 9,
  buildSignerDigest: 10,
  runnerEnvironment: 11,
  sourceRepositoryURI: 12,
  sourceRepositoryDigest: 13,
  sourceRepositoryRef: 14,
  sourceRepositoryIdentifier: 15,
  sourceRepositoryOwnerURI: 16,
  sourceRepositoryOwnerIdentifier: 17,
  buildConfigURI: 18,
  buildConfigDigest: 19,
  buildTrigger: 20,
  runInvocationURI: 21,
  sourceRepositoryVisibilityAtSigning: 22,
};
const ISSUER = `${FULCIO}.8`;
const OLD_ISSUER = `${FULCIO}.1`;
/** Fulcio's first extensions hold bare text, and the later ones DER. */
const HOLDS_BARE_TEXT = /^1\.3\.6\.1\.4\.1\.57264\.1\.[1-6]$/;
/** An e-mail address, a DNS name and a URI. */
const TEXT_NAMES = [0x81, 0x82, 0x86];

/** Throws on a pattern that RE2 does not take. */
export function matchesWhole(match: Match, text: string): boolean {
  return typeof match === 'string' ? match === text : RE2JS.matches(match.pattern, text);
}

/** Who holds the certificate. Throws unless that is one of `wanted`, where there are any. */
export function requireIdentity(leaf: X509Certificate, wanted?: readonly Identity[]): string {
  const extensions = extensionsOf(leaf);
  const textOf = (oid: string) => {
    const value = extensions.get(oid)?.value;
    const isWrapped = value?.[0] === TAGS.utf8 && !HOLDS_BARE_TEXT.test(oid);
    return (isWrapped ? readDer(value).content : value)?.toString();
  };
  const names = namesIn(extensions.get(ALTERNATIVE_NAMES)?.value);
  const issuer = textOf(ISSUER) ?? textOf(OLD_ISSUER);
  const holder = names.length > 0 ? names.join(', ') : leaf.subject?.replaceAll('\n', ', ');
  const who = `${quoted(holder)}${issuer === undefined ? '' : ` of ${quoted(issuer)}`}`;
  const fits = (match: Match | undefined, texts: (string | undefined)[]) =>
    match === undefined || texts.some((text) => text !== undefined && matchesWhole(match, text));
  const named = wanted?.filter((each) => fits(each.subject, names) && fits(each.issuer, [issuer]));
  if (named?.length === 0) {
    throw new Rejection('identity', `is by ${who}, which is not an identity that may sign`);
  }
  const differences = named?.map(({ extensions: asked = {} }) =>
    Object.entries(asked).find(([name, value]) => textOf(oidFor(name)) !== value),
  );
  const [name, value] = (differences?.every(Boolean) && differences[0]) || [];
  if (name === undefined) return who;
  const found = quoted(textOf(oidFor(name)) ?? '');
  throw new Rejection('identity', `is by ${who}, whose ${name} is ${found}, not ${quoted(value)}`);
}

function oidFor(name: string): string {
  const arc = ownValue<number>(FULCIO_EXTENSIONS, name);
  return arc ? `${FULCIO}.${arc}` : name;
}

function namesIn(extension: Buffer | undefined): string[] {
  return (extension ? childrenOf(readDer(extension)) : []).flatMap((name) => {
    // Fulcio writes a user name as an "other name".
    if (name.tag === TAGS.context) return descend(name, 1, 0).content.toString();
    return TEXT_NAMES.includes(name.tag) ? name.content.toString() : [];
  });
}
