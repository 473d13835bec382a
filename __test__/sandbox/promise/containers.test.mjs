import { testPromise } from "./parts.mjs";

testPromise("where user namespaces are refused", { refuse: "namespaces" });
testPromise("under a filter like Docker's", { refuse: "docker" });
