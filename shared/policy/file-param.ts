import * as z from 'zod/mini';

/** Marks the issue by which a param asks for its file. The config's loader answers it. */
export const NAMES_A_FILE = 'namesAFile';

/** One line that is neither JSON, PEM nor a URL. */
const PATH = /^(?!\s*\{|-----|[a-z][-+.a-z0-9]*:\/\/)[^\n]+$/;

/**
 * A param that is text, or the path of a file that holds it. The file is read at synth, relative to
 * the config, and the policy gets its text. That becomes part of the function's code, so it is not
 * for secrets. `problemOf` says what is wrong with the text, if anything is.
 * @example
 * const params = z.strictObject({ caBundle: textOrFile() });
 */
export function textOrFile(problemOf?: (text: string) => string | undefined) {
  return z.string().check(
    z.superRefine((text, context) => {
      const isPath = PATH.test(text);
      const message = isPath
        ? 'is a path, which only a config reads; give the text'
        : problemOf?.(text);
      if (!message) return;
      // With an object as its input, no report quotes the text, which may be a private key.
      const params = isPath ? { [NAMES_A_FILE]: text } : {};
      context.addIssue({ code: 'custom', message, input: {}, params });
    }),
  );
}
