import { type Context, type Emitter, type Liquid, type Template, toValue } from 'liquidjs';
import { sessionOf } from './session.ts';

/**
 * Has `liquid` gather all text in a `MeteredText`. A file, a `capture` and a `layout` each ask the
 * renderer for text without giving it an emitter. Liquid's own is outside its memory limit, so a
 * `capture` could double without end.
 */
export function meterOutput({ renderer }: Liquid): void {
  const render = renderer.renderTemplates.bind(renderer);
  function* gather(templates: Template[], context: Context) {
    const text = new MeteredText(context);
    yield render(templates, context, text);
    return text.finish();
  }
  renderer.renderTemplates = (templates, context, emitter) =>
    emitter ? render(templates, context, emitter) : gather(templates, context);
}

class MeteredText implements Emitter {
  buffer = '';
  readonly #context: Context;
  readonly #tainted: Set<unknown>;
  #holdsSecret = false;

  constructor(context: Context) {
    this.#context = context;
    this.#tainted = sessionOf(context).tainted;
  }

  write(output: unknown): void {
    this.#holdsSecret ||= this.#tainted.has(output);
    const value: unknown = toValue(output);
    if (Array.isArray(value)) {
      this.#context.memoryLimit.use(value.length);
      for (const member of value) this.write(member);
      return;
    }
    const text = String(value ?? '');
    this.#context.memoryLimit.use(text.length);
    this.buffer += text;
  }

  /** If a part of the text is a Secret's, so is whatever filters make of the whole. */
  finish(): string {
    if (this.#holdsSecret) this.#tainted.add(this.buffer);
    return this.buffer;
  }
}
