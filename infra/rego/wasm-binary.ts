// As much of WebAssembly's binary format as it takes to add a function and replace another.

export const SECTION = { custom: 0, function: 3, export: 7, code: 10 };

const HEADER_BYTES = 8;
const FUNCTION_NAMES = 1;

export interface Section {
  readonly id: number;
  content: Uint8Array;
}

export class Reader {
  readonly #bytes: Uint8Array;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  /** In LEB128. */
  number(): number {
    const byte = this.#bytes[this.#at++] ?? 0;
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * this.number();
  }

  /** Bytes with their count before them. */
  sized(): Uint8Array {
    const size = this.number();
    this.#at += size;
    return this.#bytes.subarray(this.#at - size, this.#at);
  }

  name(): string {
    return Buffer.from(this.sized()).toString();
  }

  vector<T>(item: (reader: Reader) => T): T[] {
    return Array.from({ length: this.number() }, () => item(this));
  }

  sections(): Section[] {
    const sections: Section[] = [];
    while (this.#at < this.#bytes.length)
      sections.push({ id: this.number(), content: this.sized() });
    return sections;
  }
}

export function unsigned(number: number): number[] {
  return number < 0x80 ? [number] : [0x80 | (number & 0x7f), ...unsigned(number >>> 7)];
}

export function signed(number: number): number[] {
  const low = number & 0x7f;
  return number >= -0x40 && number < 0x40 ? [low] : [0x80 | low, ...signed(number >> 7)];
}

export function sized(bytes: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(unsigned(bytes.length)), bytes]);
}

export function vector(items: readonly Uint8Array[]): Buffer {
  return Buffer.concat([Buffer.from(unsigned(items.length)), ...items]);
}

export function sectionsOf(module: Uint8Array): Section[] {
  return new Reader(module.subarray(HEADER_BYTES)).sections();
}

export function withSections(module: Uint8Array, sections: readonly Section[]): Buffer {
  const parts = sections.flatMap(({ id, content }) => [Buffer.of(id), sized(content)]);
  return Buffer.concat([module.subarray(0, HEADER_BYTES), ...parts]);
}

/** The index of each function that has a name. Imported functions come first. */
export function functionIndexes(sections: readonly Section[]): Map<string, number> {
  for (const { id, content } of sections) {
    const reader = new Reader(content);
    if (id !== SECTION.custom || reader.name() !== 'name') continue;
    const names = reader.sections().find((part) => part.id === FUNCTION_NAMES);
    const entries =
      names && new Reader(names.content).vector((each) => [each.number(), each.name()] as const);
    return new Map(entries?.map(([index, name]) => [name, index]));
  }
  return new Map();
}
