// A rule's `context`. An entry is loaded when it is first used, and sees the entries before it.
import { isClusterError } from '../../cluster/api.ts';
import { Unavailable } from '../../errors/unavailable.ts';
import { ConfigMap } from '../../kubernetes/resources.ts';
import { compileQuery, Missing, search } from '../jmespath/query.ts';
import type { ApiCall, ContextEntry } from '../model/context-entry.ts';
import type { Extensions } from '../model/extensions.ts';
import { RuleError } from '../model/result.ts';
import { suppliedFor } from '../variables/request-scope.ts';
import { keysOf, type Scope } from '../variables/scope.ts';
import { compileValue } from '../variables/substitute.ts';
import { compileText, type Render } from '../variables/template.ts';
import { compileApiCall } from './api-call.ts';

export function compileContext(
  entries: readonly ContextEntry[] = [],
  extensions: Extensions = {},
): (scope: Scope) => Scope {
  if (entries.length === 0) return (scope) => scope;
  const loaders = entries.map((entry) => ({
    entry,
    load: naming(entry, compileEntry(entry, extensions)),
  }));
  return (outer) =>
    loaders.reduce(
      (scope, { entry, load }) =>
        isSupplied(entry.name, scope) ? scope : scope.binding(entry.name, () => load(scope)),
      outer,
    );
}

function isSupplied(name: string, scope: Scope): boolean {
  const { supplied } = scope.review;
  if (!supplied) return false;
  const { values, foreachValues } = suppliedFor(scope) ?? {};
  const paths = Object.keys({ ...supplied.values, ...values, ...foreachValues });
  return paths.some((path) => path === name || keysOf(path)[0] === name);
}

function naming({ name }: ContextEntry, load: Render): Render {
  return (scope) => {
    try {
      return load(scope);
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      throw new RuleError(`failed to load context entry ${name}: ${error.message}`);
    }
  };
}

function compileEntry(entry: ContextEntry, { imageData }: Extensions): Render {
  const { variable, configMap, apiCall, imageRegistry } = entry;
  if (variable) return compileVariable(variable);
  if (configMap) return compileConfigMap(configMap);
  if (apiCall) return filtered(compileAnswer(apiCall), apiCall.jmesPath, apiCall.default);
  if (imageRegistry && imageData) {
    const render = compileText(imageRegistry.reference);
    return filtered((scope) => {
      const [reference, { review }] = [render(scope), scope];
      return review.reads.get(`image ${reference}`, () => imageData(reference, review));
    }, imageRegistry.jmesPath);
  }
  return () => {
    throw new Unavailable(`context entry ${entry.name} needs a registry`);
  };
}

function compileVariable(variable: NonNullable<ContextEntry['variable']>): Render {
  const value = variable.value === undefined ? undefined : compileValue(variable.value);
  const path = variable.jmesPath ? compileText(variable.jmesPath) : undefined;
  const fallback = variable.default === undefined ? undefined : compileValue(variable.default);
  const evaluate: Render = (scope) => {
    if (!path) return value?.(scope);
    if (value) return search(path(scope), value(scope));
    const found = compileQuery(path(scope))(scope);
    if (found instanceof Missing) throw new RuleError('Unknown key in path');
    return found;
  };
  if (!fallback) return evaluate;
  return (scope) => {
    try {
      return evaluate(scope) ?? fallback(scope);
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      return fallback(scope);
    }
  };
}

function compileConfigMap(written: NonNullable<ContextEntry['configMap']>): Render {
  const [nameIn, namespaceIn] = [compileText(written.name), compileText(written.namespace ?? '')];
  return (scope) => {
    const target = { name: nameIn(scope), namespace: namespaceIn(scope) || 'default' };
    const { reads, cluster } = scope.review;
    const found = reads.get(`ConfigMap ${JSON.stringify(target)}`, () =>
      cluster.get(ConfigMap, target),
    );
    if (!found) throw new RuleError('the ConfigMap was not found');
    return { data: found.data ?? null, metadata: found.metadata };
  };
}

/** `default` stands in for an error that the API server gave, and not for one that was not asked. */
function compileAnswer(call: ApiCall): Render {
  const ask = compileApiCall(call);
  const hasDefault = call.default !== undefined;
  return (scope) => {
    try {
      const answer = ask(scope);
      if (answer === undefined && !hasDefault) throw new RuleError('the object was not found');
      return answer;
    } catch (error) {
      if (hasDefault && isClusterError(error)) return undefined;
      // An object's text may have made a selector that is none.
      if (isClusterError(error, 400))
        throw new RuleError('the API server did not accept its query');
      throw error;
    }
  };
}

function filtered(load: Render, jmesPath: string | undefined, fallback?: unknown): Render {
  const path = jmesPath ? compileText(jmesPath) : undefined;
  const otherwise = compileValue(fallback);
  return (scope) => {
    const loaded = load(scope);
    if (loaded === undefined) return otherwise(scope);
    return (path ? search(path(scope), loaded) : loaded) ?? otherwise(scope);
  };
}
