// Outlines of C and C++, with their macros, their `#if`s and their damage.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { outline } from "agent-natives";
import { tree } from "../support/fixtures.mjs";

const outlineOf = (t, name, text) => outline(join(tree(t, { [name]: text }), name));

/** A line for each symbol, such as `method a.B.run 3-5`. A declaration's ends in `;`. */
const rows = (symbols, indent = "") =>
  symbols.flatMap(({ kind, container, name, startLine, endLine, isDeclaration, children }) => [
    `${indent}${kind} ${container ? `${container}.` : ""}${name} ${startLine}-${endLine}${isDeclaration ? ";" : ""}`,
    ...rows(children, `${indent}  `),
  ]);

/** Both texts start with a line break, which does not count. */
function check(title, name, text, expected, { isBroken = false } = {}) {
  test(title, async (t) => {
    const { symbols, mayBeIncomplete } = await outlineOf(t, name, text.slice(1));
    assert.deepEqual(rows(symbols), expected.slice(1).split("\n"));
    assert.equal(mayBeIncomplete, isBroken);
  });
}

check(
  "macros before, inside and after a head",
  "a.c",
  `
static int __init start(void) { return 0; }
__printf(1, 2)
void say(const char *format, ...)
{
}
static void __lock(struct s *s) __acquires(s->lock) {}
API(int) exported(void);
static int count __read_mostly = 1, *rest[2];
SYSCALL_DEFINE1(close, int, fd)
{
}
EXPORT_SYMBOL(say);
DEFINE_GETTER(size)

int last OF((int a));`,
  `
function start 1-1
function say 2-5
function __lock 6-6
function exported 7-7;
variable count 8-8
variable rest 8-8
function SYSCALL_DEFINE1 9-11
function last 15-15;`,
);

check(
  "declarators of every shape",
  "a.c",
  `
struct node *first(void) {}
void (*handler_for(int signal))(int) {}
void (*handler)(int);
int (max)(int a, int b) {}
int sum(a, b)
  int a;
  char *b;
{
}
extern int errors;
struct node;
struct class *class;
int table[] = { 1, 2 }, size = sizeof(table);`,
  `
function first 1-1
function handler_for 2-2
variable handler 3-3
function max 4-4
function sum 5-9
variable errors 10-10;
variable class 12-12
variable table 13-13
variable size 13-13`,
);

check(
  "types and their members",
  "a.c",
  `
typedef struct {
  int x, y : 2;
  union { char *text; void (*run)(void); };
} point_t;
typedef struct link {
  struct link *next __aligned(8);
  struct_group(sizes,
    int used;
  );
} link_t, *link_p;
struct wire { char tag; } PACKED;
enum color {
  RED = MIX(1, 2),
  GREEN
};
typedef int (*compare_t)(int, int);
void f(void) {
  struct link *unlisted;
  struct pair { int a; } local;
}`,
  `
type point_t 1-4
  field x 2-2
  field y 2-2
  field text 3-3
  field run 3-3
struct link 5-10
  field next 6-6
  field used 8-8
type link_t 5-10
type link_p 5-10
struct wire 11-11
  field tag 11-11
enum color 12-15
  variant RED 13-13
  variant GREEN 14-14
type compare_t 16-16
function f 17-20
  struct pair 19-19
    field a 19-19`,
);

check(
  "directives",
  "a.c",
  `
#define OPEN(a) do { \\
  int hidden(void) {
#ifdef A
int both(void) { return 1; }
#else
int both(void) { return 2; }
#endif
#if 0
int dead(void) { it's
#else
int alive;
#endif
#if A
int split(int a) {
#else
int split(void) {
#endif
#define INNER 1
}
#if A
int head(int a,
#else
int head(long a,
#endif
  int b) {}`,
  `
macro OPEN 1-2
function both 4-4
function both 6-6
variable alive 11-11
function split 14-19
  macro INNER 18-18
function head 23-25`,
);

check(
  "braces in comments and literals",
  "a.cpp",
  `
void a() { f("}\\"", '}', '\\''); /* } */ } // { \\
void hidden() {
void b() { f(R"x(
})" )x", 1'000); }
void c() {}`,
  `
function a 1-1
function b 3-4
function c 5-5`,
);

check(
  "classes",
  "a.h",
  `
NS_BEGIN
class API_EXPORT Forward;
class API_EXPORT Widget final : public Base<int> {
  Q_OBJECT
  Q_PROPERTY(int size READ size)
public:
  explicit Widget(int size = {});
  Widget() : a{1}, b(2), c{3} {
  }
  Widget(const Widget &) = delete;
  virtual ~Widget();
  virtual int size() const & = 0;
  bool operator()(int) const LOCKS(mutex) { return true; }
  operator bool() const;
  friend class Other;
  friend bool operator<(Widget, Widget) {}
signals:
  void changed();
private:
  struct Inner { using Id = int; };
  std::map<int, int> a GUARDED_BY(mutex), b{};
  DISALLOW_COPY(Widget);
};
NS_END`,
  `
class Widget 3-23
  method Widget 7-7;
  method Widget 8-9
  method Widget 10-10
  method ~Widget 11-11;
  method size 12-12
  method operator() 13-13
  method operator bool 14-14;
  function operator< 16-16
  method changed 18-18;
  struct Inner 20-20
    type Id 20-20
  field a 21-21
  field b 21-21`,
);

check(
  "namespaces, templates and owners",
  "a.cpp",
  `
extern "C" {
int plain();
}
namespace a::b {
namespace { constexpr int limit = pick<1, 2>(); }
template <class T, int N = (1 > 2)>
[[nodiscard]] auto make(T t) -> std::vector<T> {}
template <> struct Hash<int> {};
template class List<int>;
template <class T> requires requires { T::id; } && Small<T>
struct Keyed {};
enum class Mode : char { On };
}
template <class T>
T &a::List<T>::at(int) try {
} catch (...) {
}
a::B::~B() {}
int a::B::count{0};
using namespace a;
static Lock lock(1);
TEST(List, grows) {}`,
  `
function plain 2-2;
module a.b 4-13
  constant limit 5-5
  function make 6-7
  struct Hash 8-8
  struct Keyed 10-11
  enum Mode 12-12
    variant On 12-12
method a.List.at 14-17
method a.B.~B 18-18
variable a.B.count 19-19
variable lock 21-21
function TEST 22-22`,
);

check(
  "both sides of a conflict",
  "a.c",
  `
${"<".repeat(7)} HEAD
int ours(void) {}
${"=".repeat(7)}
struct THEIRS theirs;
${">".repeat(7)} branch
int last(void) {}`,
  `
function ours 2-2
variable theirs 4-4
function last 6-6`,
);

const DAMAGED_MIDDLES = {
  "an unclosed inner block": ["int broken(void) {\n  if (a) {\n    b();\n}", "function broken 2-5"],
  "an unclosed body": ["int broken(void) {\n  a();\n  b();\n", "function broken 2-4"],
  "a brace too many": ["int broken(void) {\n    a();\n  }\n}", "function broken 2-5"],
  "unclosed parameters": ["int broken(int a {\n  a();\n  b();\n}", "function broken 2-5"],
  "an unclosed string": ['int broken(void) {\n  if (a("b)) {\n  }\n}', "function broken 2-5"],
  "an unclosed comment": ["int broken(void) {\n  /* a\n  b();\n}", "function broken 2-5"],
  "an unclosed struct": ["struct broken {\n  int a;\n\n", "struct broken 2-3\n  field a 3-3"],
  "an unclosed enum": ["enum broken { A;\n\n\n", "enum broken 2-2\n  variant A 2-2"],
  "an unclosed initialiser": ["int broken[] = {\n  1,\n  2;\n", "variable broken 2-4"],
  "a lost semicolon": ["struct broken {\n  int a;\n}\n", "struct broken 2-4\n  field a 3-3"],
};
for (const [damage, [middle, expected]] of Object.entries(DAMAGED_MIDDLES)) {
  const text = `\nint before(void) {}\n${middle}\nint after(void) {\n}\n`;
  check(damage, "a.c", text, `\nfunction before 1-1\n${expected}\nfunction after 6-7`, { isBroken: true });
}

check(
  "an unclosed method",
  "a.cpp",
  `
namespace n {
class A {
  void broken() {
    a();
  void after() {}
};
void cut() {
  a(`,
  `
module n 1-8
  class A 2-6
    method broken 3-4
    method after 5-5
  function cut 7-8`,
  { isBroken: true },
);

test("CRLF, a byte-order mark and names in other scripts", async (t) => {
  const { symbols } = await outlineOf(t, "a.c", "\ufeff#define 大 \\\r\n  {\r\nint größe(void)\r\n{\r\n}\r\n");
  assert.deepEqual(rows(symbols), ["macro 大 1-2", "function größe 3-5"]);
});

test("a signature is the head, without comments, members and values", async (t) => {
  const text =
    "#define M(a) a\nint f(int a, // one\n  int b) {}\ntypedef struct { int a; } t;\nint v = 1;\nA::A() : a(1) {}";
  const { symbols } = await outlineOf(t, "a.cpp", text);
  assert.deepEqual(
    symbols.map(({ signature }) => signature),
    ["#define M(a)", "int f(int a, int b)", "typedef struct {…} t", "int v", "A::A()"],
  );
});

test("a header is in C unless its code is in C++", async (t) => {
  assert.equal((await outlineOf(t, "a.h", "/*\nclass of device\n*/\nint a;")).language, "c");
  assert.equal((await outlineOf(t, "a.h", "// A.\nclass A {};")).language, "cpp");
});

test("deep, long and repetitive texts take linear time", { timeout: 120_000 }, async (t) => {
  const units = [
    "(",
    "{",
    "a<",
    "struct a {",
    "/* ",
    'R"a(',
    "'\\",
    "a{}, ",
    "#if A\n",
    "f() {\n struct a {\n",
    "word ",
  ];
  for (const unit of units) {
    const { symbols } = await outlineOf(t, "a.cpp", `int first;\n${unit.repeat(100_000)}`);
    assert.equal(symbols[0].name, "first");
  }
  const { symbols } = await outlineOf(t, "a.c", `struct wide {${"int a;".repeat(200_000)}};`);
  assert.equal(symbols[0].children.length, 200_000);
});
