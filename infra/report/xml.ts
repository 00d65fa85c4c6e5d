import { markup, visible } from './escape.ts';

type Attributes = Record<string, string | number | undefined>;

export function suite(attributes: Attributes, cases: readonly string[]): string {
  return `${element('testsuite', attributes, `\n${cases.map((each) => `  ${each}\n`).join('')}`)}\n`;
}

export function element(name: string, attributes: Attributes, content = ''): string {
  const written = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ` ${key}="${markup(visible(String(value)))}"`);
  return `<${name}${written.join('')}${content ? `>${content}</${name}>` : '/>'}`;
}
