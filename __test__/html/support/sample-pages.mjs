// Generated pages of each kind, with the words that are their content and the words that surround it.
import { random } from "../../support/fixtures.mjs";

const WORDS = `the council river of bridge and was to in a engineers said that water level rose after heavy rain on
  northern valley where farmers had already moved their animals while roads stayed open for most traffic`.split(/\s+/);

export const KINDS = ["article", "documentation", "thread", "product", "listing"];

/** Each piece of text has a word of its own. With `named: false`, no class says what anything is. */
export function samplePage(kind, seed, { named = true } = {}) {
  const { pick } = random(seed);
  const [content, surroundings] = [[], []];
  const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join("");
  const phrase = (list, words) => {
    list.push(`Z${content.length + surroundings.length}z`);
    return list.at(-1) + times(words - 1, () => ` ${pick(WORDS)}`);
  };
  const own = (words) => phrase(content, words);
  const other = (words) => phrase(surroundings, words);
  const paragraph = () => `<p>${own(pick([12, 20, 30]))}, ${times(pick([8, 25]), () => `${pick(WORDS)} `)}again.</p>`;
  const links = (count, words) => `<ul>${times(count, () => `<li><a href="/other">${other(words)}</a></li>`)}</ul>`;
  const table = () =>
    `<table><tr><th>${own(1)}<th>${own(1)}${times(3, (row) => `<tr><td>${own(2)}<td>${row * 12}`)}</table>`;
  const list = () => `<ul>${times(3, () => `<li>${own(4)}</li>`)}</ul>`;
  const body = {
    article: () => `<article><h1>The title of the page</h1>
      <div class="byline">By <a href="/author">${other(2)}</a> <time>3 May 2024</time></div>
      <div class="article-body">${times(pick([2, 4]), paragraph)}
        <figure><img src="photo.jpg" alt=""><figcaption>${other(9)}. Photo: agency</figcaption></figure>
        <h2>${own(3)}</h2>${paragraph()}${list()}${times(pick([1, 5]), paragraph)}</div>
      <div class="share"><a href="/share">${other(1)}</a></div></article>
      <section class="related"><h2>Related stories</h2>${links(4, 8)}</section>
      ${named ? `<section id="comments"><h2>Comments</h2>${times(pick([2, 12]), () => `<div class="comment"><b>${other(1)}</b><p>${other(30)}.</p></div>`)}</section>` : ""}`,
    documentation: () => `<aside>${links(20, 2)}</aside><article><h1>The title of the page</h1>${paragraph()}
      <h2>${own(1)}</h2><pre><code>${own(1)}()</code></pre>${paragraph()}<h2>${own(2)}</h2>${table()}
      <p><math display="block"><mi>${own(1)}</mi></math></p>${list()}${paragraph()}<pre>${own(2)}</pre></article>`,
    thread: () =>
      `<h1>The title of the page</h1><div class="thread">${times(
        pick([3, 12]),
        (index) => `<div class="post"><div class="post-author"><a href="/user">user${index}</a></div>
        <div class="message-body">${index % 3 === 2 ? `<p>${own(3)}!</p>` : paragraph()}</div>
        <div class="actions"><a href="/reply">Reply</a></div></div>`,
      )}</div>`,
    product: () => `<div class="product"><h1>The title of the page</h1><p class="price">$12</p>
      <form><select><option>${other(1)}</select><button>${other(3)}</button></form>
      <div class="description">${paragraph()}${list()}${paragraph()}${table()}</div></div>`,
    listing: () =>
      `<h1>The title of the page</h1><div class="results">${times(
        pick([6, 15]),
        () => `<div class="card"><h3><a href="/item">${own(6)}</a></h3><p>${own(18)}.</p></div>`,
      )}</div>`,
  }[kind];
  const html = `<!doctype html><html lang="en"><title>The title of the page | Site</title>
    <header><a href="/">${other(1)}</a><nav>${links(8, 1)}</nav></header><main>${body()}</main>
    <footer>${links(6, 2)}<p>© 2024 ${other(2)}. All rights reserved.</p></footer>`;
  return { html: named ? html : html.replace(/ class="[^"]*"/g, ""), content, surroundings };
}
