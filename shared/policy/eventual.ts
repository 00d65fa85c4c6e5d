// A policy that returns a promise needs a timer and several turns of the queue, which cost more than
// a simple policy does. So code that seldom has to wait makes a promise only when it does.

export type Eventual<T> = T | Promise<T>;

/** Not `instanceof`: a library that a policy imports may have replaced the global `Promise`. */
export function isThenable<T>(value: Eventual<T>): value is Promise<T> {
  return typeof (value as Partial<Promise<T>> | undefined)?.then === 'function';
}

/** `next(await value)`, at once if there is nothing to wait for. */
export function after<T, Result>(
  value: Eventual<T>,
  next: (value: T) => Eventual<Result>,
): Eventual<Result> {
  return isThenable(value) ? value.then(next) : next(value);
}

/** `Promise.all`, at once if there is nothing to wait for. */
export function allOf<T>(values: Eventual<T>[]): Eventual<T[]> {
  return values.some(isThenable) ? Promise.all(values) : (values as T[]);
}
