// `patchesJson6902` is YAML with variables in it. It is parsed before they are filled in, so that an
// object's text stays one value and cannot add operations.
import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { RuleError } from '../model/result.ts';
import { textOf } from '../values/scalars.ts';
import { parseYaml, YAML_OPTIONS } from '../values/yaml.ts';
import { compileVariable, isVariable, parseTemplate, type Render } from '../variables/template.ts';

/** Private-use characters, around a variable's position. */
const SLOT = /\uE000(\d+)\uE001/g;
const TYPED = /^(?:[[{].*[\]}]|true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?)$/s;

/** Throws a SyntaxError if it is not YAML. */
export function compilePatchText(text: string): Render {
  const parts = parseTemplate(text.replaceAll('\\$(', '$('));
  const variables = parts.map((part) => (isVariable(part) ? compileVariable(part) : undefined));
  const slotted = parts.map((part, at) => (isVariable(part) ? `\uE000${at}\uE001` : part)).join('');
  const document = parseDocument(slotted, YAML_OPTIONS);
  if (document.errors[0]) throw new SyntaxError(`it is not valid YAML: ${document.errors[0].code}`);

  function compileNode(node: unknown): Render {
    if (isSeq(node)) {
      const items = node.items.map(compileNode);
      return (scope) => items.map((item) => item(scope));
    }
    if (isMap(node)) {
      const pairs = node.items.map(
        ({ key, value }) => [compileNode(key), compileNode(value)] as const,
      );
      return (scope) =>
        Object.fromEntries(pairs.map(([key, value]) => [textOf(key(scope)), value(scope)]));
    }
    if (node !== null && !isScalar(node))
      throw new SyntaxError('it has a YAML alias; spell the value out');
    const value = node?.value ?? null;
    if (typeof value !== 'string' || !value.includes('\uE000')) return () => value;
    const fill: Render<string> = (scope) =>
      value.replace(SLOT, (_, at) => textOf(variables[at]?.(scope)));
    return node?.type === 'PLAIN' ? (scope) => typed(fill(scope)) : fill;
  }

  const render = compileNode(document.contents);
  // One variable may hold the whole patch.
  return isScalar(document.contents) ? (scope) => reparsed(render(scope)) : render;
}

/** Without quotes, a variable's text is read as YAML would read it: `8080` is a number. */
function typed(text: string): unknown {
  try {
    return TYPED.test(text) ? parseYaml(text) : text;
  } catch {
    return text;
  }
}

function reparsed(value: unknown): unknown {
  try {
    return typeof value === 'string' ? parseYaml(value) : value;
  } catch {
    throw new RuleError('patchesJson6902 is not valid YAML');
  }
}
