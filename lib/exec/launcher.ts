/** The method through which a terminal starts from a `Shell`. */
export const LAUNCHER = Symbol("launcher");
