import { test } from "node:test";
import { assertOutline } from "./support/outlines.mjs";

test("TypeScript's declarations, with decorators and overloads", async (t) => {
  const text = `
import { thing } from "./thing";
/** A comment. */
@Component({
  selector: "a",
})
export abstract class Box<T> extends Base {
  static #count = 0;
  @Input() label: string;
  onClick = (event: Event) => {};
  constructor(private size: number) {}
  @Log()
  // Why.
  @Cache
  get area(): number {
    const local = 1;
  }
  open(a: string): void;
  open(a: unknown) {}
  abstract close(): void;
  [Symbol.iterator]() {}
}
export interface Shape {
  readonly sides: number;
  draw(on: { paint(): void }): void;
  draw(): void;
}
type Pair = Base & { left: number };
export const enum Color { Red, Green = 2 }
export function parse(text: string): Box;
export function parse(
  text: string, // What to read.
  strict?: boolean,
): Box {}
namespace Outer.Inner {
  export const depth = 2, name = "x";
}
export default async function () {}
`;
  const expected = `
class Box 3-21 | export abstract class Box<T> extends Base
  field #count 7-7 | static #count = 0
  field label 8-8 | label: string
  method onClick 9-9 | onClick = (event: Event) =>
  method constructor 10-10 | constructor(private size: number)
  field size 10-10 | private size: number
  method area 11-16 | get area(): number
  method? open 17-17 | open(a: string): void
  method open 18-18 | open(a: unknown)
  method close 19-19 | abstract close(): void
  method [Symbol.iterator] 20-20 | [Symbol.iterator]()
interface Shape 22-26 | export interface Shape
  field sides 23-23 | readonly sides: number
  method draw 24-24 | draw(on: { paint(): void }): void
  method draw 25-25 | draw(): void
type Pair 27-27 | type Pair = Base & { left: number }
  field left 27-27 | left: number
enum Color 28-28 | export const enum Color
  variant Red 28-28 | Red
  variant Green 28-28 | Green = 2
function? parse 29-29 | export function parse(text: string): Box
function parse 30-33 | export function parse(text: string, strict?: boolean): Box
module Outer.Inner 34-36 | namespace Outer.Inner
  constant depth 35-35 | export const depth = 2
  constant name 35-35 | export const name = "x"
function default 37-37 | export default async function ()
`;
  await assertOutline(t, "a.ts", text, expected);
});

test("a file of TypeScript's types defines what it lists", async (t) => {
  const text = `
declare module "left-pad" {
  export function pad(text: string): string;
  export function pad(count: number): string;
  const version: string;
}
export declare class Pool {
  run(): void;
}
declare global {
  var debug: boolean;
}
`;
  const expected = `
module left-pad 1-5 | declare module "left-pad"
  function pad 2-2 | export function pad(text: string): string
  function pad 3-3 | export function pad(count: number): string
  constant version 4-4 | const version: string
class Pool 6-8 | export declare class Pool
  method run 7-7 | run(): void
variable debug 10-10 | var debug: boolean
`;
  await assertOutline(t, "a.d.ts", text, expected);
});

test("TSX", async (t) => {
  const text = `
export const List = <T,>({ items }: Props<T>) => {
  const [open, setOpen] = useState(false);
  const toggle = () => setOpen(!open);
  return <ul onClick={() => toggle()}>function fake() {}</ul>;
};
export default memo(function Row() {});
`;
  const expected = `
function List 1-5 | export const List = <T,>({ items }: Props<T>) =>
  function toggle 3-3 | const toggle = () =>
function Row 6-6 | function Row()
`;
  await assertOutline(t, "a.tsx", text, expected);
});

test("JavaScript's functions get the names that they are bound to", async (t) => {
  const text = `
const fs = require("fs"), { a, b: c, ...others } = settings;
let count;
var Old = function () {
  this.run = () => {};
};
Old.prototype.stop = function stop() {};
Old.prototype = { reset() {} };
exports.first = exports.second = void 0;
exports.first = async function* () {};
module.exports.limit = 5;
exports.count = count;
const handlers = {
  "on-open": function () {},
  get size() {},
  plain: 1,
};
(function () {
  var hidden = 1;
  items.forEach(() => {
    class Inner { #run() {} }
  });
  setTimeout(function tick() {});
})();
for (let i = 0; ; ) {}
module.exports = class Main {};
`;
  const expected = `
constant a 1-1 | const { a, b: c, ...others } = settings
constant c 1-1 | const { a, b: c, ...others } = settings
constant others 1-1 | const { a, b: c, ...others } = settings
variable count 2-2 | let count
function Old 3-5 | var Old = function ()
  method run 4-4 | this.run = () =>
method Old.stop 6-6 | Old.prototype.stop = function stop()
method Old.reset 7-7 | reset()
function first 9-9 | exports.first = async function* ()
variable limit 10-10 | module.exports.limit = 5
constant handlers 12-16 | const handlers
  method on-open 13-13 | "on-open": function ()
  method size 14-14 | get size()
class Inner 20-20 | class Inner
  method #run 20-20 | #run()
function tick 22-22 | function tick()
class Main 25-25 | class Main
`;
  await assertOutline(t, "a.js", text, expected);
});

test("Python", async (t) => {
  const text = `
import os
LIMIT = 10
LIMIT = 11
first, second = low = 1, 2
type Pairs[T] = list[T]

# A comment.
@dataclass(
    frozen=True,
)
class Point(Base):  # Why.
    """def fake(): pass"""
    x: int = 0
    @overload
    def move(self, by: int): ...
    async def move(
        self,
        by,
    ) -> None:
        local = 1
        def helper():
            class Deep: pass

if os.name:
    twice = lambda n: n * 2
`;
  const expected = `
constant LIMIT 2-2 | LIMIT = 10
variable first 4-4 | first, second = low = 1, 2
variable second 4-4 | first, second = low = 1, 2
variable low 4-4 | first, second = low = 1, 2
type Pairs 5-5 | type Pairs[T] = list[T]
class Point 8-22 | class Point(Base)
  field x 13-13 | x: int = 0
  method? move 14-15 | def move(self, by: int)
  method move 16-22 | async def move(self, by) -> None
    function helper 21-22 | def helper()
      class Deep 22-22 | class Deep
function twice 25-25 | twice = lambda n
`;
  await assertOutline(t, "a.py", text, expected);
});

test("Rust", async (t) => {
  const text = `
use std::fmt;
/// A comment.
#[derive(Debug)]
#[repr(C)]
pub struct Point<T> {
    #[serde(skip)]
    pub x: T,
}
enum Shape { Dot, Line(u8), Box { side: u8 } }
impl<'a, T> fmt::Display for &'a Point<T> {
    type Output = u8;
    fn r#try(&self) {
        const LOCAL: u8 = 1;
        fn helper() {}
    }
}
pub trait Draw {
    const SIDES: u8;
    fn draw(&self);
}
mod inner {
    static COUNT: u8 = 0;
    union Bits { all: u8 }
}
extern "C" {
    fn abs(n: i32) -> i32;
}
macro_rules! make {
    () => { fn fake() {} };
}
cfg_if! {
    if #[cfg(unix)] {
        fn open() {}
    } else {
        only_windows! { #[inline] fn open() {} }
    }
}
with_runtime! {
    const SIZE: u8 = if SMALL { 1 } else { 2 };
    impl Point { fn new() {} }
}
`;
  const expected = `
struct Point 3-8 | pub struct Point<T>
  field x 6-7 | pub x: T
enum Shape 9-9 | enum Shape
  variant Dot 9-9 | Dot
  variant Line 9-9 | Line(u8)
  variant Box 9-9 | Box
    field side 9-9 | side: u8
impl Point 10-16 | impl<'a, T> fmt::Display for &'a Point<T>
  type Output 11-11 | type Output = u8
  method try 12-15 | fn r#try(&self)
    function helper 14-14 | fn helper()
trait Draw 17-20 | pub trait Draw
  constant SIDES 18-18 | const SIDES: u8
  method draw 19-19 | fn draw(&self)
module inner 21-24 | mod inner
  variable COUNT 22-22 | static COUNT: u8 = 0
  union Bits 23-23 | union Bits
    field all 23-23 | all: u8
function? abs 26-26 | fn abs(n: i32) -> i32
macro make 28-30 | macro_rules! make
function open 33-33 | fn open()
function open 35-35 | fn open()
constant SIZE 39-39 | const SIZE: u8 = if SMALL { 1 } else { 2 }
impl Point 40-40 | impl Point
  method new 40-40 | fn new()
`;
  await assertOutline(t, "a.rs", text, expected);
});

test("Go's methods belong to their receivers", async (t) => {
  const text = `
package list

import "fmt"

const (
	Low, High = 1, 2
	_         = 3
)

var hook = func(n int) {}

// A comment.
type List[T any] struct {
	fmt.Stringer
	head, tail *T
}

type (
	Reader interface {
		Read(p []byte) (int, error)
	}
	ID = int
)

func (l *List[T]) Push(item T) {
	var local struct{ field int }
	type pair struct{}
}

func (ID) String() string { return "" }

func New() {}
`;
  const expected = `
constant Low 6-6 | Low, High = 1, 2
constant High 6-6 | Low, High = 1, 2
function hook 10-10 | var hook = func(n int)
struct List 13-16 | type List[T any] struct
  field head 15-15 | head, tail *T
  field tail 15-15 | head, tail *T
interface Reader 19-21 | Reader interface
  method Read 20-20 | Read(p []byte) (int, error)
type ID 22-22 | ID = int
method List.Push 25-28 | func (l *List[T]) Push(item T)
  struct pair 27-27 | type pair struct{}
method ID.String 30-30 | func (ID) String() string
function New 32-32 | func New()
`;
  await assertOutline(t, "a.go", text, expected);
});

test("Java", async (t) => {
  const text = `
package a;
/** A comment. */
@Entity
public class Shop<T> implements Store {
  private static final int LOW = 1, HIGH = 2;
  @Id long id;
  Shop() {}
  @Override
  public void open(int hour) throws Closed {
    int local = 1;
    new Thread() { public void run() {} };
  }
  interface Store { void open(); }
  enum Size { SMALL, LARGE { int cost() { return 1; } } }
  record Item(String name) { Item {} }
  @interface Marker { int value(); }
}
`;
  const expected = `
class Shop 3-17 | public class Shop<T> implements Store
  constant LOW 5-5 | private static final int LOW = 1
  constant HIGH 5-5 | private static final int HIGH = 2
  field id 6-6 | long id
  method Shop 7-7 | Shop()
  method open 8-12 | public void open(int hour) throws Closed
    method run 11-11 | public void run()
  interface Store 13-13 | interface Store
    method open 13-13 | void open()
  enum Size 14-14 | enum Size
    variant SMALL 14-14 | SMALL
    variant LARGE 14-14 | LARGE
      method cost 14-14 | int cost()
  class Item 15-15 | record Item(String name)
    field name 15-15 | String name
    method Item 15-15 | Item
  interface Marker 16-16 | @interface Marker
    method value 16-16 | int value()
`;
  await assertOutline(t, "A.java", text, expected);
});

test("C#", async (t) => {
  const text = `
using System;
namespace Acme.Shop;

/// <summary>A comment.</summary>
[Serializable]
public class Cart : IDisposable
{
    const int Low = 1, High = 2;
    public event Action Changed;
    public int Count { get; set; }
    public int this[int place] => 0;
    ~Cart() { }
#if DEBUG
    [Obsolete]
    void IDisposable.Dispose()
    {
        int Twice(int n) => n * 2;
    }
#else
    public static Cart operator +(Cart a, Cart b) => a;
#endif
}
public record Item(string Name);
record struct Size;
enum Color { Red }
delegate void Handler();
interface IStore { void Open(); }
`;
  const expected = `
module Acme.Shop 2-27 | namespace Acme.Shop
  class Cart 5-22 | public class Cart : IDisposable
    constant Low 8-8 | const int Low = 1
    constant High 8-8 | const int High = 2
    field Changed 9-9 | public event Action Changed
    field Count 10-10 | public int Count { get; set; }
    field this 11-11 | public int this[int place] => 0
    method ~Cart 12-12 | ~Cart()
    method Dispose 14-18 | void IDisposable.Dispose()
      function Twice 17-17 | int Twice(int n)
    method operator + 20-20 | public static Cart operator +(Cart a, Cart b)
  class Item 23-23 | public record Item(string Name)
    field Name 23-23 | string Name
  struct Size 24-24 | record struct Size
  enum Color 25-25 | enum Color
    variant Red 25-25 | Red
  type Handler 26-26 | delegate void Handler()
  interface IStore 27-27 | interface IStore
    method Open 27-27 | void Open()
`;
  await assertOutline(t, "a.cs", text, expected);
});

test("Ruby", async (t) => {
  const text = `
module Shop
  LIMIT = 10
  # A comment.
  class Admin::Cart < Base
    attr_accessor :items, :total
    def self.build(size = 1) = new
    class << self
      def empty?; end
    end
    private def total=(sum)
      local = 1
    end
    alias sum total
    alias_method :add, :push
    define_method(:clear) { }
  end
  Point = Struct.new(:x) do
    def <=>(other) end
  end
end
def Shop.open; end
def main; end
`;
  const expected = `
module Shop 1-20 | module Shop
  constant LIMIT 2-2 | LIMIT = 10
  class Admin.Cart 4-16 | class Admin::Cart < Base
    field items 5-5 | attr_accessor :items, :total
    field total 5-5 | attr_accessor :items, :total
    method build 6-6 | def self.build(size = 1)
    method empty? 8-8 | def empty?
    method total= 10-12 | def total=(sum)
    method sum 13-13 | alias sum total
    method add 14-14 | alias_method :add, :push
    method clear 15-15 | define_method(:clear)
  class Point 17-19 | Point = Struct.new(:x) do
    method <=> 18-18 | def <=>(other)
method Shop.open 21-21 | def Shop.open
function main 22-22 | def main
`;
  await assertOutline(t, "a.rb", text, expected);
});

test("PHP, with HTML around it", async (t) => {
  const text = `
<script>function fake() {}</script>
<?php
namespace Acme\\Shop;
use Other\\Thing;
define('LIMIT', 10);
/** A comment. */
#[Entity]
final class Cart {
    const LOW = 1, HIGH = 2;
    private ?int $total = null;
    public function __construct() { $local = 1; }
}
interface Store { function open(); }
trait Counts {}
enum Size { case Small; }
namespace Views;
function show() { ?>
  <p>Hello</p>
<?php } ?>
`;
  const expected = `
module Acme.Shop 3-15 | namespace Acme\\Shop
  constant LIMIT 5-5 | define('LIMIT', 10)
  class Cart 7-12 | final class Cart
    constant LOW 9-9 | const LOW = 1
    constant HIGH 9-9 | const HIGH = 2
    field total 10-10 | private ?int $total = null
    method __construct 11-11 | public function __construct()
  interface Store 13-13 | interface Store
    method open 13-13 | function open()
  trait Counts 14-14 | trait Counts
  enum Size 15-15 | enum Size
    variant Small 15-15 | case Small
module Views 16-19 | namespace Views
  function show 17-19 | function show()
`;
  await assertOutline(t, "a.php", text, expected);
});

test("bash", async (t) => {
  const text = `
readonly LIMIT=10
name=a
name=b
LANG=C sort
# A comment.
git-sync() {
  local inner=1
  helper() ( : )
}
if true; then
  function log::info {
    cat <<END
fake() { :; }
END
  }
fi
`;
  const expected = `
constant LIMIT 1-1 | readonly LIMIT=10
variable name 2-2 | name=a
function git-sync 6-9 | git-sync()
  function helper 8-8 | helper()
function log::info 11-15 | function log::info
`;
  await assertOutline(t, "a.sh", text, expected);
});

test("Markdown's headings hold their sections", async (t) => {
  const text = `
---
title: Front
# matter
---
# Guide *one* #

Text.

### Deep

\`\`\`sh
# not a heading
\`\`\`

Setext \`two\`
---

> # Quoted

Last
====
End.
`;
  const expected = `
heading Guide *one* 5-18 | # Guide *one*
  heading Deep 9-13 | ### Deep
  heading Setext \`two\` 15-18 | ## Setext \`two\`
heading Last 20-22 | # Last
`;
  await assertOutline(t, "a.md", text, expected);
});

test("a constructor's parameter with a modifier is a field of the class", async (t) => {
  const typescript = `
class A 1-3 | class A
  method constructor 2-2 | constructor(private readonly svc: S, plain: P, readonly b?: B)
  field svc 2-2 | private readonly svc: S
  field b 2-2 | readonly b?: B`;
  const members = "constructor(private readonly svc: S, plain: P, readonly b?: B) {}";
  await assertOutline(t, "a.ts", `class A {\n  ${members}\n}\n`, typescript);
  const php = `
class A 1-1 | class A
  method __construct 1-1 | function __construct(private int $promo, $plain)
  field promo 1-1 | private int $promo`;
  await assertOutline(t, "a.php", "<?php class A { function __construct(private int $promo, $plain) {} }", php);
});

test("a group of Go on one line is read", async (t) => {
  const expected = "constant C1 2-2 | C1 = iota\nconstant C2 2-2 | C2\nvariable a 3-3 | a int\nvariable b 3-3 | b = 2";
  await assertOutline(t, "a.go", "package a\nconst ( C1 = iota; C2 )\nvar (a int; b = 2)\n", expected);
});

test("each name of a nested pattern is listed", async (t) => {
  for (const [name, text] of [
    ["a.py", "a, (h, [i, *j]) = x"],
    ["a.js", "let { a, b: [h, { i } = {}, ...j] } = x"],
  ]) {
    await assertOutline(t, name, text, [..."ahij"].map((each) => `variable ${each} 1-1 | ${text}`).join("\n"));
  }
});
