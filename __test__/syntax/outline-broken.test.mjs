import { test } from "node:test";
import { assertOutline } from "./support/outlines.mjs";

test("an unclosed brace in a method", async (t) => {
  const text = `
export class Store {
  open() {
    if (ready) {
      const local = 1;
  }
  @Log()
  close() {}
}
export function after() {}
`;
  const expected = `
class Store 1-8 | export class Store
  method open 2-5 | open()
  method close 6-7 | close()
function after 9-9 | export function after()
`;
  await assertOutline(t, "a.ts", text, expected, { mayBeIncomplete: true });
});

test("an unclosed template in a callback", async (t) => {
  const text = `
describe("a", () => {
  function before() {}
  function broken() {
    return \`abc;
  }
  function after() {
    return \`
at the margin
\`;
  }
});
const last = 1;
`;
  const expected = `
function before 2-2 | function before()
function broken 3-5 | function broken()
function after 6-10 | function after()
constant last 12-12 | const last = 1
`;
  await assertOutline(t, "a.js", text, expected, { mayBeIncomplete: true });
});

test("an unclosed bracket in Python", async (t) => {
  const text = `
class Store:
    """Text
at the margin."""
    def open(self):
        local = call(1,
    size = 1
    def close(self):
        pass

def after():
    pass
`;
  const expected = `
class Store 1-8 | class Store
  method open 4-5 | def open(self)
  field size 6-6 | size = 1
  method close 7-8 | def close(self)
function after 10-11 | def after()
`;
  await assertOutline(t, "a.py", text, expected, { mayBeIncomplete: true });
});

test("an unclosed string in Rust", async (t) => {
  const text = `
impl Store {
    fn open() {
        print("abc);
    }
    #[inline]
    fn close() {
        print("def");
    }
}
struct After;
`;
  const expected = `
impl Store 1-9 | impl Store
  method open 2-4 | fn open()
  method close 5-8 | fn close()
struct After 10-10 | struct After
`;
  await assertOutline(t, "a.rs", text, expected, { mayBeIncomplete: true });
});

test("an unclosed list of parameters in Go", async (t) => {
  const text = `
package a

func (s *Store) Open(name string {
	run()
}

func After() {
}
`;
  const expected = `
method Store.Open 3-5 | func (s *Store) Open(name string
function After 7-8 | func After()
`;
  await assertOutline(t, "a.go", text, expected, { mayBeIncomplete: true });
});

test("a file that is cut off", async (t) => {
  const text = `
class Store {
  int size;
  void open() {
  }
  void close() {
    int local = 1;
    if (ready) {
      run(1,
`;
  const expected = `
class Store 1-8 | class Store
  field size 2-2 | int size
  method open 3-4 | void open()
  method close 5-8 | void close()
`;
  await assertOutline(t, "A.java", text, expected, { mayBeIncomplete: true });
});

test("C#'s directives in the middle of a head", async (t) => {
  const text = `
namespace Shop
{
    class Store : Base
#if NET
        , IDisposable
#endif
    {
        void Open()
        {
            if (ready) {
        }
        void Close() { }
    }
}
`;
  const expected = `
module Shop 1-14 | namespace Shop
  class Store 3-13 | class Store : Base , IDisposable
    method Open 8-11 | void Open()
    method Close 12-12 | void Close()
`;
  await assertOutline(t, "a.cs", text, expected, { mayBeIncomplete: true });
});

test("a lost `end` in Ruby", async (t) => {
  const text = `
class Store
  def open
    items.each do |item|
      item.run
  end

  private
    def close
    end
end
class After
end
`;
  const expected = `
class Store 1-10 | class Store
  method open 2-5 | def open
  method close 8-9 | def close
class After 11-12 | class After
`;
  await assertOutline(t, "a.rb", text, expected, { mayBeIncomplete: true });
});

test("an unclosed string in PHP", async (t) => {
  const text = `
<?php
class Store {
    function open() {
        echo 'abc;
    }
    function close() {
        echo 'def';
    }
}
function after() {}
`;
  const expected = `
class Store 2-9 | class Store
  method open 3-5 | function open()
  method close 6-8 | function close()
function after 10-10 | function after()
`;
  await assertOutline(t, "a.php", text, expected, { mayBeIncomplete: true });
});

test("an unclosed string in bash", async (t) => {
  const text = `
open() {
  local_name=1
  echo "abc
}
after() {
  echo "def"
}
`;
  const expected = `
function open 1-4 | open()
function after 5-7 | after()
`;
  await assertOutline(t, "a.sh", text, expected, { mayBeIncomplete: true });
});

test("HTML at the margin of a class that is cut off", async (t) => {
  const text = `
<?php
class Page {
    function show() {
        ?>
<p>
    <?php echo 1; ?>
</p>
        <?php
    }
    function hide() {
        run(
`;
  const expected = `
class Page 2-11 | class Page
  method show 3-9 | function show()
  method hide 10-11 | function hide()
`;
  await assertOutline(t, "a.php", text, expected, { mayBeIncomplete: true });
});

test("an unclosed bracket in a function that returns a function", async (t) => {
  const text = `
const format = (quote: string) =>
(text: string): string => {
  const trim = () => text;
  run(1;
}
const after = 1;
`;
  const expected = `
function format 1-5 | const format = (quote: string) =>
  function trim 3-3 | const trim = () =>
constant after 6-6 | const after = 1
`;
  await assertOutline(t, "a.ts", text, expected, { mayBeIncomplete: true });
});
