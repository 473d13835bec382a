/** A language as results name it. An option also takes `grep`'s other names for it, and its extensions: `ts`, `py`, `c++`. */
export type SyntaxLanguage =
  | "typescript"
  | "tsx"
  | "javascript"
  | "python"
  | "rust"
  | "go"
  | "java"
  | "c"
  | "cpp"
  | "csharp"
  | "ruby"
  | "php"
  | "bash"
  | "markdown"
  | "json";

/** A constructor is a `method`, a property a `field`, a namespace a `module`, and a member of an enum a `variant`. */
export type SymbolKind =
  | "function"
  | "method"
  | "class"
  | "struct"
  | "union"
  | "interface"
  | "trait"
  | "enum"
  | "variant"
  | "type"
  | "module"
  | "impl"
  | "macro"
  | "constant"
  | "variable"
  | "field"
  | "heading";
