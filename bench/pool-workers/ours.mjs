import { Worker } from "agent-natives";
import work from "./work.cjs";

export default class extends Worker {
  run(name, a, b) {
    return work[name]([a, b]);
  }
}
