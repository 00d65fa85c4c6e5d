import { isDeepStrictEqual } from 'node:util';
import jsonPatch from 'fast-json-patch';
import { CANNOT_JUDGE, MUTATORS, VALIDATORS } from './expected.ts';

const FAILED = 'could not judge';
const THREW = 'it failed; its log has the error';

/** What an answer comes to. Anything that starts with `wrong` is a fault of ours. */
export function outcomeOf(call, { request }, { status, body }) {
  if (status === 500 || status === 503) return 'no answer';
  if (call.caller === 'stranger')
    return status === 401 ? 'stranger refused' : 'wrong caller let in';
  if (status !== 200) return `wrong HTTP status ${status}`;
  const { response } = JSON.parse(body);
  if (response.uid !== request.uid) return 'wrong uid';
  // An outage or a busy machine excuses a policy that is late, but not one that throws.
  if (body.includes(THREW) && !isToldToThrow(call)) return `wrong error from ${call.target}`;
  if (body.includes(FAILED)) {
    const isRight = followsFailurePolicy(call, response);
    return isRight ? 'failure policy' : `wrong failure policy from ${call.target}`;
  }
  const isRight =
    call.target in MUTATORS
      ? hasRightPatch(call, request.object, response)
      : hasRightVerdicts(call, response);
  return isRight ? 'right verdict' : `wrong verdict from ${call.target}`;
}

function isToldToThrow(call) {
  const members = Object.values(VALIDATORS[call.target] ?? {});
  return call.prefix === 'throw' && members.some((owed) => owed(call) === CANNOT_JUDGE);
}

function followsFailurePolicy(call, response) {
  if (call.target === 'lenient') return response.allowed && !response.patch;
  if (call.target in MUTATORS) return !response.allowed && !response.patch;
  return !response.allowed && hasRightVerdicts(call, response);
}

function hasRightPatch({ target }, object, { allowed, patch }) {
  const expected = structuredClone(object);
  MUTATORS[target](expected);
  if (isDeepStrictEqual(expected, object)) return allowed && !patch;
  const operations = JSON.parse(atob(patch ?? '') || '[]');
  const { newDocument } = jsonPatch.applyPatch(structuredClone(object), operations, true);
  return allowed && isDeepStrictEqual(newDocument, expected);
}

/** Each member has said what it owes and no more, unless it has said that it failed. */
function hasRightVerdicts(call, { allowed, patch, status }) {
  const causes = status?.details?.causes?.map(({ message }) => message) ?? [];
  const members = Object.entries(VALIDATORS[call.target]);
  const isOf = (member) => (cause) => cause.startsWith(member);
  return (
    !patch &&
    allowed === (causes.length === 0) &&
    causes.every((cause) => members.some(([member]) => isOf(member)(cause))) &&
    members.every(([member, owed]) => saysWhatIsOwed(causes.filter(isOf(member)), owed(call)))
  );
}

function saysWhatIsOwed([cause, ...more], owed) {
  if (more.length > 0) return false;
  if (cause?.includes(FAILED)) return true;
  if (owed === CANNOT_JUDGE) return false;
  return owed ? cause?.includes(owed) === true : cause === undefined;
}
