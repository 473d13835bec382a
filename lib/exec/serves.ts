/** The method that tells whether a port is a `Shell`'s. It is registered, as the tools' bundle has a copy of this file. */
export const SERVES = Symbol.for("agent-natives.serves");
