// The variables that every rule has.
import { ownValue } from '../../json/values.ts';
import { COMPUTED } from '../jmespath/interpreter.ts';
import { rolesOf } from '../match/roles.ts';
import type { Rule } from '../model/policy.ts';
import type { Review } from '../model/review.ts';
import { imagesVariable } from './images.ts';
import { Scope } from './scope.ts';

const SERVICE_ACCOUNT = /^system:serviceaccount:([^:]+):(.+)$/;

/** `request`, `images` and the service account's names, under what a test supplies. */
export function scopeOf(review: Review, rule: Pick<Rule, 'name' | 'imageExtractors'>): Scope {
  let request: object | undefined;
  let images: object | undefined;
  const scope = new Scope(review, rule.name, (name) => {
    switch (name) {
      case 'request':
        request ??= requestVariable(review);
        return request;
      case 'images':
        images ??= imagesVariable(review.object, rule.imageExtractors);
        return images;
      case 'serviceAccountNamespace':
        return SERVICE_ACCOUNT.exec(review.request.userInfo.username)?.[1] ?? '';
      case 'serviceAccountName':
        return SERVICE_ACCOUNT.exec(review.request.userInfo.username)?.[2] ?? '';
      default:
        return undefined;
    }
  });
  if (!review.supplied) return scope;
  return scope.supplying(review.supplied.values).supplying(suppliedFor(scope)?.values);
}

/** What a test supplies for the scope's rule alone. */
export function suppliedFor({ review, rule }: Scope) {
  const rules = review.supplied?.rules;
  return (
    rules && (ownValue(rules, rule) ?? ownValue(rules, rule.replace(/^autogen-(cronjob-)?/, '')))
  );
}

function requestVariable(review: Review): object {
  const { request, object, oldObject = null } = review;
  const isDelete = request.operation === 'DELETE';
  // Not a spread, to whose result V8 is slow to add members.
  const variable: Record<string | symbol, unknown> = Object.assign({}, request);
  variable.object = isDelete ? null : object;
  variable.oldObject = isDelete ? object : oldObject;
  variable[COMPUTED] = rolesIn(review);
  return variable;
}

/** They cost a read of every binding in the cluster. */
function rolesIn(review: Review) {
  return (name: string) =>
    name === 'roles' || name === 'clusterRoles' ? rolesOf(review, name) : undefined;
}
