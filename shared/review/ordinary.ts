// The schema takes a seventh of a small review's CPU, and API servers send nothing that it would
// change. So this check goes first, and the schema is left with whatever does not pass it.
import { isRecord } from '../json/values.ts';
import { type AdmissionReview, OPERATIONS, REVIEW_VERSIONS } from './schema.ts';

/** True only if the schema would accept the value, and would neither drop nor add a member. */
export function isOrdinaryReview(value: unknown): value is AdmissionReview {
  return (
    isRecord(value) &&
    Object.keys(value).length === 3 &&
    value.kind === 'AdmissionReview' &&
    REVIEW_VERSIONS.some((version) => version === value.apiVersion) &&
    isRequest(value.request)
  );
}

function isRequest(request: unknown): boolean {
  if (!isRecord(request)) return false;
  for (const key in request) if (!isRequestMember(key, request[key])) return false;
  return Boolean(request.uid && request.operation && request.kind && request.userInfo);
}

function isRequestMember(key: string, value: unknown): boolean {
  switch (key) {
    case 'uid':
    case 'name':
    case 'namespace':
    case 'subResource':
    case 'requestSubResource':
      return isText(value);
    case 'operation':
      return OPERATIONS.some((operation) => operation === value);
    case 'kind':
    case 'requestKind':
      return isGroupAndVersion(value) && isText(value.kind);
    case 'resource':
    case 'requestResource':
      return isGroupAndVersion(value) && isText(value.resource);
    case 'userInfo':
      return isUser(value);
    case 'object':
    case 'oldObject':
    case 'options':
      return value === null || isRecord(value);
    case 'dryRun':
      return typeof value === 'boolean';
    default:
      return false;
  }
}

function isGroupAndVersion(value: unknown): value is Record<string, unknown> {
  return (
    isRecord(value) &&
    Object.keys(value).length === 3 &&
    isText(value.group) &&
    isText(value.version)
  );
}

function isUser(user: unknown): boolean {
  if (!isRecord(user)) return false;
  const { username, groups, uid, extra } = user;
  return (
    Object.keys(user).length === 2 + Number(uid !== undefined) + Number(extra !== undefined) &&
    isText(username) &&
    isTexts(groups) &&
    (uid === undefined || isText(uid)) &&
    (extra === undefined || isExtra(extra))
  );
}

function isExtra(extra: unknown): boolean {
  return (
    isRecord(extra) && !Object.hasOwn(extra, '__proto__') && Object.values(extra).every(isTexts)
  );
}

function isText(value: unknown): boolean {
  return typeof value === 'string';
}

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && value.every(isText);
}
