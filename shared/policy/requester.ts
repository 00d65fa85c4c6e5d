import type { UserInfo } from '../review/request.ts';

/** Who is asking, and whether the policy has looked. */
export interface Requester {
  readonly userInfo: UserInfo;
  wasRead: boolean;
}

const STATE = Symbol('state');

interface Watched {
  readonly [STATE]: { readonly user: Record<string, unknown>; readonly requester: Requester };
}

// Shared accessors and not a Proxy, for the reasons given in patch/draft.ts.
const FIELDS = ['username', 'uid', 'groups', 'extra'].map((key) => {
  const accessors = {
    get(this: Watched) {
      this[STATE].requester.wasRead = true;
      return this[STATE].user[key];
    },
    set(this: Watched, value: unknown) {
      this[STATE].user[key] = value;
    },
  };
  return { key, present: { ...accessors, enumerable: true }, absent: accessors };
});

/** Only reading a field counts. Passing `userInfo` around, as `{ ...request }` does, does not. */
export function watchRequester(user: UserInfo): Requester {
  const requester = { userInfo: {} as UserInfo, wasRead: false };
  Object.defineProperty(requester.userInfo, STATE, { value: { user: { ...user }, requester } });
  // Finding that a field is absent is a read too.
  for (const { key, present, absent } of FIELDS) {
    Object.defineProperty(requester.userInfo, key, key in user ? present : absent);
  }
  return requester;
}
