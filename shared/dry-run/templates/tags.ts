import {
  type Arguments,
  type Context,
  type Emitter,
  evalToken,
  Hash,
  type Liquid,
  type Parser,
  Tag,
  type TagToken,
  type Template,
  type TopLevelToken,
  toValue,
  Value,
} from 'liquidjs';
import type { Blame } from '../model/program.ts';
import { objectIn, type Session, sessionOf } from './session.ts';

type Steps<Result = void> = Generator<unknown, Result, unknown>;

/** A template's own refusal. Its text is shown as it is. */
export class TemplateRefusal extends Error {}

function* textOf(value: Value, context: Context): Steps<string> {
  const text = String(toValue(yield value.value(context, false)) ?? '');
  context.memoryLimit.use(text.length + 1);
  return text;
}

/** `{% fail text %}` */
export class FailTag extends Tag {
  readonly #text = new Value(this.tokenizer.readFilteredValue(), this.liquid);

  *render(context: Context): Steps {
    // Going on finds the other URLs, so that all are fetched side by side.
    const { downloads } = sessionOf(context);
    if (downloads.isIncomplete) return downloads.holdBackCredentials();
    throw new TemplateRefusal((yield* textOf(this.#text, context)) || 'a template called fail');
  }

  arguments(): Arguments {
    return [this.#text];
  }
}

/** What keeping one warning takes, beside its text. */
const WARNING_COST = 64;

/** A tag that says something of one object. */
abstract class RemarkTag extends Tag {
  readonly #about = this.tokenizer.readValueOrThrow();
  readonly #text: Value;

  constructor(token: TagToken, remaining: TopLevelToken[], liquid: Liquid) {
    super(token, remaining, liquid);
    this.tokenizer.skipBlank();
    this.tokenizer.assert(
      this.tokenizer.read() === ',',
      `expected {% ${this.name} object, text %}`,
    );
    this.#text = new Value(this.tokenizer.readFilteredValue(), liquid);
  }

  protected abstract listIn(session: Session): Blame[];

  *render(context: Context): Steps {
    const about = objectIn(
      yield evalToken(this.#about, context),
      `${this.name} takes first the Kubernetes object that the text is about`,
    );
    context.memoryLimit.use(WARNING_COST);
    const message = yield* textOf(this.#text, context);
    this.listIn(sessionOf(context)).push({ about, message });
  }

  arguments(): Arguments {
    return [this.#about, this.#text];
  }
}

/** `{% warn object, text %}` */
export class WarnTag extends RemarkTag {
  protected listIn(session: Session) {
    return session.warnings;
  }
}

/** `{% reject object, text %}` */
export class RejectTag extends RemarkTag {
  protected listIn(session: Session) {
    return session.rejected;
  }
}

/** `{% file name %}content{% endfile %}` */
export class FileTag extends Tag {
  readonly #name = new Value(this.tokenizer.readFilteredValue(), this.liquid);
  readonly #body: Template[] = [];

  constructor(token: TagToken, remaining: TopLevelToken[], liquid: Liquid, parser: Parser) {
    super(token, remaining, liquid);
    const stream = parser.parseStream(remaining);
    stream
      .on('tag:endfile', () => stream.stop())
      .on('template', (template: Template) => this.#body.push(template))
      .on('end', () => {
        throw new Error(`tag ${token.getText()} not closed`);
      })
      .start();
  }

  *render(context: Context): Steps {
    const name = yield* textOf(this.#name, context);
    const content = yield this.liquid.renderer.renderTemplates(this.#body, context);
    sessionOf(context).addFile(name, String(content));
  }

  arguments(): Arguments {
    return [this.#name];
  }

  *children(): Steps<Template[]> {
    return (yield this.#body) as Template[];
  }
}

/** `{% render_glob "backend-*", key: value %}`: each snippet that matches, in order of name. */
export function renderGlobTag(
  snippets: ReadonlyMap<string, Template[]>,
): new (
  token: TagToken,
  remaining: TopLevelToken[],
  liquid: Liquid,
) => Tag {
  return class extends Tag {
    readonly #pattern: RegExp;
    /** Named as in Liquid's own `render`. */
    readonly hash: Hash;

    constructor(token: TagToken, remaining: TopLevelToken[], liquid: Liquid) {
      super(token, remaining, liquid);
      const glob = this.tokenizer.readQuoted()?.content;
      if (glob === undefined) throw new Error('expected {% render_glob "pattern" %}');
      this.#pattern = new RegExp(`^${glob.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`);
      this.hash = new Hash(this.tokenizer);
    }

    get snippets(): string[] {
      return [...snippets.keys()].filter((name) => this.#pattern.test(name));
    }

    *render(context: Context, emitter: Emitter): Steps {
      for (const name of this.snippets) {
        const own = context.spawn();
        Object.assign(own.bottom(), yield this.hash.render(context));
        yield this.liquid.renderer.renderTemplates(snippets.get(name) ?? [], own, emitter);
      }
    }
  };
}
