// Rewrites a JSON Schema into the subset that a provider's strict mode takes.
// The tool still checks its input against the original, so a constraint that the subset lacks may go into words.

export type JsonSchema = Record<string, unknown>;

/** What differs between the providers. */
export interface Dialect {
  /** Every property has to be required, so an optional one takes `null`. */
  requiresAll: boolean;
  /** Whether this one of `CONSTRAINTS` may stay. */
  keeps(keyword: string, value: unknown): boolean;
}

/** What the providers set limits on. */
export interface Size {
  properties: number;
  optionals: number;
  unions: number;
  depth: number;
  enumValues: number;
  /** Of property names and enum values. */
  chars: number;
}

/** More than any provider takes. It ends a recursive schema, and one whose references multiply. */
const [MAX_NODES, MAX_DEPTH] = [10_000, 64];

const words = (text: string): string[] => text.split(/\s+/);

const STRUCTURE = words("type description enum const properties required additionalProperties items anyOf oneOf");
const REMARKS = words("$schema $comment $defs definitions title examples deprecated readOnly writeOnly");
const CONSTRAINTS = words(`default format pattern minLength maxLength minItems maxItems uniqueItems
  minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`);
const KNOWN = new Set([...STRUCTURE, ...REMARKS, ...CONSTRAINTS]);

export const COMMON_FORMATS = words("date-time time date duration email hostname ipv4 ipv6 uuid");

/** A grammar has no lookaround, backreferences or word boundaries, and grows with a long repeat. */
export const isPlainPattern = (pattern: unknown): boolean =>
  !/\(\?[^:]|\\[bBpPk1-9]|\{(\d+,)?\d{3}/.test(String(pattern));

class NotStrict extends Error {}

function insist(condition: unknown): asserts condition {
  if (!condition) throw new NotStrict();
}

const isSchema = (value: unknown): value is JsonSchema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const typeOf = (value: unknown): string => (value === null ? "null" : typeof value);

function takesNull({ anyOf, enum: values, type }: JsonSchema): boolean {
  if (Array.isArray(anyOf)) return anyOf.some(takesNull);
  return [type].flat().includes("null") && (!Array.isArray(values) || values.includes(null));
}

function orNull(schema: JsonSchema): JsonSchema {
  // Where null is a value, a model could no longer leave the property out.
  insist(!takesNull(schema));
  if (Array.isArray(schema.anyOf)) return { ...schema, anyOf: [...schema.anyOf, { type: "null" }] };
  const type = [...new Set([schema.type, "null"].flat())];
  return { ...schema, type, ...(Array.isArray(schema.enum) && { enum: [...schema.enum, null] }) };
}

class Rewriter {
  readonly size: Size = { properties: 0, optionals: 0, unions: 0, depth: 0, enumValues: 0, chars: 0 };
  #nodes = 0;

  constructor(
    private readonly root: JsonSchema,
    private readonly dialect: Dialect,
  ) {}

  rewrite(given: unknown, depth: number): JsonSchema {
    insist(isSchema(given) && ++this.#nodes <= MAX_NODES && depth <= MAX_DEPTH);
    if ("$ref" in given) return this.#inline(given, depth);
    insist(Object.keys(given).every((keyword) => KNOWN.has(keyword)));
    const isUnion = "anyOf" in given || "oneOf" in given;
    const strict = isUnion ? this.#union(given, depth) : this.#typed(given, depth);
    if (isUnion || Array.isArray(strict.type)) this.size.unions++;
    const inWords = [];
    for (const [keyword, value] of Object.entries(given)) {
      if (!CONSTRAINTS.includes(keyword)) continue;
      if (!isUnion && this.dialect.keeps(keyword, value)) strict[keyword] = value;
      // That a count is not negative goes without saying.
      else if (keyword !== "minimum" || value !== 0) inWords.push(`${keyword}: ${JSON.stringify(value)}`);
    }
    const description = [given.description, inWords.length > 0 && `(${inWords.join(", ")})`].filter(Boolean).join(" ");
    return description ? { ...strict, description } : strict;
  }

  /** In place, as the providers differ on where a reference may stand and point. */
  #inline({ $ref, ...beside }: JsonSchema, depth: number): JsonSchema {
    const [, section, name] = /^#\/(\$defs|definitions)\/([^/~%]+)$/.exec(String($ref)) ?? [];
    const target = section && name && (this.root[section] as JsonSchema | undefined)?.[name];
    insist(isSchema(target) && Object.keys(beside).every((key) => key === "description" || !STRUCTURE.includes(key)));
    // A chain of references adds no depth of its own.
    insist(!("$ref" in target));
    return this.rewrite({ ...target, ...beside }, depth);
  }

  #union(given: JsonSchema, depth: number): JsonSchema {
    const branches = given.anyOf ?? given.oneOf;
    const structure = STRUCTURE.filter((keyword) => keyword in given && keyword !== "description");
    insist(Array.isArray(branches) && structure.length === 1);
    return { anyOf: branches.map((branch) => this.rewrite(branch, depth + 1)) };
  }

  #typed(given: JsonSchema, depth: number): JsonSchema {
    const values = ("const" in given ? [given.const] : given.enum) as unknown[] | undefined;
    const types = given.type ? [given.type].flat() : [...new Set(values?.map(typeOf))];
    insist(types.length > 0 && !values?.some((value) => typeOf(value) === "object"));
    this.size.enumValues += values?.length ?? 0;
    this.size.chars += values?.join("").length ?? 0;
    return {
      type: types.length === 1 ? types[0] : types,
      ...(values && { enum: values }),
      ...(types.includes("object") && this.#members(given, depth)),
      ...(types.includes("array") && { items: this.rewrite(given.items, depth + 1) }),
    };
  }

  #members(given: JsonSchema, depth: number): JsonSchema {
    const { size, dialect } = this;
    const [properties, required] = [(given.properties ?? {}) as JsonSchema, (given.required ?? []) as string[]];
    const names = Object.keys(properties);
    // An object that names no properties is a map, unless it is the input of a tool that takes none.
    const isClosed = given.additionalProperties === false || names.length > 0 || given === this.root;
    insist(isClosed && !given.additionalProperties && required.every((name) => names.includes(name)));
    size.properties += names.length;
    size.optionals += names.filter((name) => !required.includes(name)).length;
    size.chars += names.join("").length;
    size.depth = Math.max(size.depth, depth);
    const members = names.map((name) => {
      const member = this.rewrite(properties[name], depth + 1);
      return [name, dialect.requiresAll && !required.includes(name) ? orNull(member) : member];
    });
    return {
      properties: Object.fromEntries(members),
      required: dialect.requiresAll ? names : required,
      additionalProperties: false,
    };
  }
}

/** `undefined` if the subset cannot say all that the schema allows. */
export function toStrict(root: object, dialect: Dialect): { schema: JsonSchema; size: Size } | undefined {
  const rewriter = new Rewriter(root as JsonSchema, dialect);
  try {
    return { schema: rewriter.rewrite(root, 1), size: rewriter.size };
  } catch (error) {
    if (error instanceof NotStrict) return undefined;
    throw error;
  }
}
