// The tests of examples/agent.mjs: a user at one of our terminals, and a scripted model.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, FAILURE, scriptedModel } from "../../adapters/support/model.mjs";
import { tree } from "../../support/fixtures.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "../../support/processes.mjs";
import { exited, terminal } from "../../support/terminals.mjs";

/** Gives a function that starts the agent on one folder, each time with the same session. */
function agentFor(t, file, runtime, model) {
  const started = [];
  // Before the folders go.
  t.after(() => Promise.all(started.map(({ pty }) => pty.close())));
  const [root, home] = [tree(t, { "greet.txt": "Hello\n", "sub/file": "" }), tree(t)];
  const env = {
    ...{ ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "made-up", ANTHROPIC_AUTH_TOKEN: null },
    ...{ HOME: home, XDG_STATE_HOME: home, XDG_CACHE_HOME: home },
  };
  async function start() {
    const run = terminal(t, { file: runtime, args: [file, join(home, "session.json"), root], env });
    started.push(run);
    /** Types a line, and waits for what it is to bring. */
    run.say = (line, expected) => {
      run.output = "";
      run.pty.write(`${line}\r`);
      return run.printed(expected);
    };
    await run.printed(/you> /);
    return run;
  }
  return { start, root, greeting: () => readFileSync(join(root, "greet.txt"), "utf8") };
}

const bash = (id, command, cwd) => call(id, "bash", { command, cwd });
const EDIT = call("edit", "edit", { path: "greet.txt", old_text: "Hello", new_text: "Hi" });

export function testAgent(file, runtime) {
  test("is under 80 lines", () => assert.ok(readFileSync(file, "utf8").trimEnd().split("\n").length < 80));

  test("asks with a diff, runs a sub-agent, goes on after a restart, and rewinds", async (t) => {
    const edit = (id, new_text) => [call(id, "edit", { path: "greet.txt", old_text: "Hello", new_text })];
    const model = await scriptedModel(
      t,
      ...[[call("sub", "explore", { question: "Where is it?" })], [call("look", "read", { path: "greet.txt" })]],
      ...["In greet.txt", "Found it"],
      ...[edit("no", "Howdy"), edit("yes", "Hi"), "Edited"],
      ...["Still here", "Forgotten"],
    );
    const { start, greeting } = agentFor(t, file, runtime, model);
    const sent = (index) => JSON.stringify(model.requests.at(index).messages);

    const first = await start();
    await first.say("Find the greeting", /Found it[^]*you> /);
    assert.deepEqual(
      model.requests[1].tools.map(({ name }) => name),
      ["read", "grep", "glob", "find"],
    );
    assert.doesNotMatch(sent(1), /Find the greeting/);
    assert.match(sent(2), /1\\tHello/);
    assert.equal(model.result("sub").text, "In greet.txt");

    await first.say("Change it", /-Hello\s+\+Howdy[^]*Allow edit\? /);
    await first.say("n", /-Hello\s+\+Hi[^]*Allow edit\? /);
    assert.deepEqual([greeting(), model.result("no").isError], ["Hello\n", true]);
    await first.say("y", /Edited[^]*you> /);
    assert.equal(greeting(), "Hi\n");
    first.pty.press("Ctrl+D");
    assert.deepEqual(await first.done, exited(0));

    const second = await start();
    await second.say("Remember?", /Still here[^]*you> /);
    assert.match(sent(-1), /Find the greeting.*Found it.*Change it.*Edited.*Remember\?/);
    await second.say("/rewind", /Files restored: 0[^]*you> /);
    await second.say("/rewind", /Files restored: 1[^]*you> /);
    assert.equal(greeting(), "Hello\n");
    await second.say("And now?", /Forgotten/);
    assert.match(sent(-1), /Found it.*And now\?/);
    assert.doesNotMatch(sent(-1), /Change it|Remember/);
  });

  test("asks before a command, shows its output while it runs, and ends it on leaving", async (t) => {
    const command = `echo "key=[$ANTHROPIC_API_KEY]"; ${SLEEPER}`;
    const model = await scriptedModel(t, [call("a", "bash", { command })]);
    const agent = await agentFor(t, file, runtime, model).start();
    await agent.say("Run it", /sleep 600[^]*Allow bash\? /);
    const [pid] = pidsIn((await agent.say("y", /key=\[]\s+pid=\d+\s/))[0]);
    assert.deepEqual([isAlive(pid), model.requests.length], [true, 1]);
    agent.pty.press("Ctrl+D");
    assert.deepEqual(await agent.done, exited(0));
    await eventually(() => !isAlive(pid));
  });

  test("shows all of a command and its folder, and lets no output hide a question", async (t) => {
    const hiding = bash("a", "true \x1b]; touch hidden; : \x07\r\u202e", "sub");
    const model = await scriptedModel(t, [hiding], [bash("b", "printf 'x\\033[8my\\033'")], [bash("c", "true")]);
    const agent = await agentFor(t, file, runtime, model).start();
    await agent.say("Go", /Allow bash\? /);
    assert.match(agent.output, /In sub:\s+true <U\+1b>]; touch hidden; : <U\+7><U\+d><U\+202e>/);
    await agent.say("yes please", /printf[^]*Allow bash\? /);
    await agent.say("Y", /true[^]*Allow bash\? /);
    assert.match(agent.output, /xy\r*\n/);
    await agent.say("yes", /Done[^]*you> /);
    // Only the first request of a turn has the whole conversation.
    await agent.say("Next", /Done/);
    assert.deepEqual(
      model.results().map(({ isError }) => isError),
      [true, false, false],
    );
  });

  test("asks one question at a time, and takes nothing that was typed before as an answer", async (t) => {
    let reply;
    const model = await scriptedModel(t, new Promise((resolve) => (reply = resolve)));
    const agent = await agentFor(t, file, runtime, model).start();
    await agent.say("Go", /Go/);
    await eventually(() => model.requests.length === 1);
    agent.pty.write("y\ry");
    await agent.printed(/Go[^]*y[^]*y/);
    // These take no turn, so both want an answer by the time that the sub-agent has made its request.
    const fetches = ["one", "two"].map((id) => call(id, "fetch", { url: `${model.url}/${id}` }));
    reply([...fetches, call("sub", "explore", { question: "Where?" })]);
    await eventually(() => model.requests.length === 2);
    await agent.printed(/Allow fetch\? /);
    await agent.say("", /\/two[^]*Allow fetch\? /);
    await agent.say("n", /Done[^]*you> /);
    for (const { id } of fetches) assert.match(model.result(id).text, /not approved/);
  });

  test("keeps a turn that an error or Ctrl+C has ended", async (t) => {
    const model = await scriptedModel(t, [EDIT], FAILURE, [bash("sleep", SLEEPER)], [bash("unanswered", "true")]);
    const agent = await agentFor(t, file, runtime, model).start();
    const interrupt = () => ((agent.output = ""), agent.pty.press("Ctrl+C"), agent.printed(/you> /));
    await agent.say("First", /Allow edit\? /);
    await agent.say("y", /Out of order[^]*you> /);
    await agent.say("Second", /Allow bash\? /);
    const [pid] = pidsIn((await agent.say("y", /pid=\d+\s/))[0]);
    await interrupt();
    await eventually(() => !isAlive(pid));
    await agent.say("Third", /Allow bash\? /);
    await interrupt();
    await agent.say("Fourth", /Done[^]*you> /);
    assert.match(JSON.stringify(model.requests.at(-1).messages), /First.*Second.*Third.*Fourth/);
    assert.deepEqual(
      model.results().map(({ id, isError }) => [id, isError]),
      Object.entries({ edit: false, sleep: true, unanswered: true }),
    );
    agent.pty.press("Ctrl+C");
    assert.deepEqual(await agent.done, exited(0));
  });

  test("asks before a rewind discards what the user has changed", async (t) => {
    const { start, root, greeting } = agentFor(t, file, runtime, await scriptedModel(t, [EDIT]));
    const agent = await start();
    await agent.say("Go", /Allow edit\? /);
    await agent.say("y", /Done[^]*you> /);
    writeFileSync(join(root, "greet.txt"), "Mine\n");
    await agent.say("/rewind", /greet\.txt[^]*\[y\/N] /);
    await agent.say("n", /you> /);
    assert.equal(greeting(), "Mine\n");
    await agent.say("/rewind", /\[y\/N] /);
    await agent.say("y", /Files restored: 1/);
    assert.equal(greeting(), "Hello\n");
  });
}
