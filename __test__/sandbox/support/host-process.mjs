// A host that runs the functions which its parent sends.
import * as natives from "agent-natives";

const context = { natives, shells: [] };

process.on("message", async ({ id, source, args }) => {
  try {
    process.send({ id, value: await (0, eval)(source)(context, ...args) });
  } catch ({ code, message }) {
    process.send({ id, error: { code, message } });
  }
});
process.on("disconnect", () => process.exit());
