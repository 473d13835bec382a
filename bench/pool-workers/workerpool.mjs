import workerpool from "workerpool";
import work from "./work.cjs";

workerpool.worker({ add: (a, b) => work.add([a, b]) });
