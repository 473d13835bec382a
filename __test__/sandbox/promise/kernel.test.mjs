import { testPromise } from "./parts.mjs";

testPromise("on this kernel");
