import { kernelAbi } from "../support/hosts.mjs";
import { testPromise } from "./parts.mjs";

// The filter for ABI 2 is not that of the later ones.
for (let abi = 2; abi < kernelAbi; abi++) testPromise(`with Landlock's ABI ${abi}`, { abi, isShort: abi > 3 });
