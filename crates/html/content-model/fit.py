"""Fits the model of `extractContent` and writes crates/html/src/extract/model.txt.

    pip install lightgbm==4.7.0 numpy
    cargo build --release -p natives-html --example content-model
    python crates/html/content-model/fit.py pages.jsonl.xz target/release/examples/content-model

Each line of the pages is JSON with `type`, `html` and the true `text`. The lines that held-out.json names are for the
benchmark, and are never read here. Judge a change by the scores that this prints, which are cross-validated.
"""

import json
import lzma
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import lightgbm
import numpy as np

MODEL = Path(__file__).parents[1] / "src/extract/model.txt"
HELD_OUT = json.loads(Path(__file__).with_name("held-out.json").read_text())
HEADING = """Written by content-model/fit.py. Each paragraph is a forest, and each line a tree.
Fitted on pages from the development set of WCXB (Murrough Foley, 2026, CC BY 4.0)."""
DEPTH = 5
TREES = [80, 120]
FOLDS = 4
SHINGLE = 4
PARAMETERS = {
    "objective": "cross_entropy",
    "max_depth": DEPTH,
    "num_leaves": 2**DEPTH,
    "learning_rate": 0.13,
    "extra_trees": True,
    "feature_fraction": 0.25,
    "min_data_in_leaf": 60,
    "min_sum_hessian_in_leaf": 20,
    "lambda_l2": 100,
    "max_bin": 31,
    "use_missing": False,
    "boost_from_average": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


class Extractor:
    """The program in main.rs."""

    def __init__(self, path):
        self.process = subprocess.Popen([path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.count = 0

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def add(self, page, omit=()):
        blocks = [words(text) for text in self.ask(html=page["html"], omit=list(omit))]
        self.count += 1
        return {**page, "number": self.count - 1, "blocks": blocks, "labels": label(blocks, page["text"]), "scores": None}

    def features(self, pages):
        with tempfile.TemporaryDirectory() as folder:
            for page in pages:
                self.ask(page=page["number"], scores=page["scores"], to=f"{folder}/rows")
            return np.fromfile(f"{folder}/rows", "<f4").reshape(sum(len(page["blocks"]) for page in pages), -1)


def words(text):
    return re.findall(r"\w+", text.lower())


def f1(found, true):
    found, true = Counter(words(found)), Counter(words(true))
    return 2 * (found & true).total() / max(1, found.total() + true.total())


def shingles(sequence, length=SHINGLE):
    return zip(*(sequence[start:] for start in range(length)))


def label(blocks, text):
    """How much of each block is in the true text, from 0 to 1."""
    true = words(text)
    known = set(shingles(true))
    lines = Counter(tuple(words(line)) for line in text.splitlines())
    sequence = [word for block in blocks for word in block]
    # How many of the true text's shingles cover each word. They cross blocks, which tells a heading from its link.
    covered = np.convolve([shingle in known for shingle in shingles(sequence)] or [0], np.ones(SHINGLE))
    labels, copies, start = np.zeros(len(blocks)), defaultdict(list), 0
    for index, block in enumerate(blocks):
        cover = covered[start : start + len(block)]
        start += len(block)
        if len(cover):
            labels[index] = 1 if tuple(block) in lines else np.mean(cover > 0)
            copies[tuple(block)].append((-cover.sum(), index))
    joined = f" {' '.join(true)} "
    for block, places in copies.items():
        if len(places) > 1 and any(labels[index] for _, index in places):
            for _, index in sorted(places)[max(1, joined.count(f" {' '.join(block)} ")) :]:
                labels[index] = 0
    return np.clip((labels - 0.15) / 0.6, 0, 1)


def weights(page):
    """A block counts by its share of the page's score. A short one counts for more, since a stray byline shows."""
    sizes = np.array([min(len(block), 150) + 3.0 for block in page["blocks"]])
    if page["type"] == "forum" and page["labels"].any():
        # The true text of a long thread often stops after some posts, but the others are wanted too.
        rest = sizes[np.flatnonzero(page["labels"])[-1] + 1 :]
        rest *= 0.05 if (rest > 25).sum() > 5 else 1
    return page.get("weight", 1) * 1000 * sizes / (sizes @ page["labels"] + 0.1 * sizes.sum() + 100)


def variants(extractor, page):
    """The pages are mostly long and have telling names. These copies teach the model those that are not."""
    rng = random.Random(page["number"])
    content = np.flatnonzero(page["labels"] > 0.5)
    if page["type"] == "article" and len(content) > 20 and rng.random() < 0.6:
        omit = content[rng.randint(2, 12) : -rng.randint(1, 4)]
        yield {**extractor.add(page, omit.tolist()), "weight": 0.5}
    elif rng.random() < 0.3:
        html = re.sub(r'\s(class|id|property|itemprop)="[^"]*"|application/ld\+json', "", page["html"])
        yield {**extractor.add({**page, "html": html}), "weight": 0.5}


def fit_pass(extractor, pages, trees):
    """Gives each page the scores of a forest that has not seen it, and returns one that has seen them all."""
    rows = extractor.features(pages)
    labels, weight = (np.concatenate([get(page) for page in pages]) for get in (lambda page: page["labels"], weights))
    folds = np.concatenate([np.full(len(page["blocks"]), page["fold"]) for page in pages])
    # Light rows are sampled, which is several times quicker.
    is_used = np.random.default_rng(0).random(len(rows)) < weight / 8
    data = lightgbm.Dataset(rows[is_used], labels[is_used], weight=np.maximum(weight, 8)[is_used], params=PARAMETERS)
    scores = np.zeros(len(rows))
    for fold in range(FOLDS):
        forest = lightgbm.train(PARAMETERS, data.subset(np.flatnonzero(folds[is_used] != fold).tolist()), trees)
        scores[folds == fold] = forest.predict(rows[folds == fold], num_threads=1)
    for page, part in zip(pages, np.split(scores, np.cumsum([len(page["blocks"]) for page in pages]))):
        page["scores"] = part.tolist()
    return lightgbm.train(PARAMETERS, data, trees)


def report(extractor, pages):
    by_type = defaultdict(list)
    for page in pages:
        page.update(extractor.ask(page=page["number"], scores=page["scores"]))
        page["f1"] = f1(page["markdown"], page["text"])
        by_type["all"].append(page["f1"])
        by_type[page["type"]].append(page["f1"])
    print(", ".join(f"{name} {np.mean(scores):.4f}" for name, scores in sorted(by_type.items())), flush=True)


def tree_line(tree):
    """Features, thresholds and leaves of the complete tree. Below a shallow leaf, both sides have its value."""
    size = 2**DEPTH
    features, thresholds, leaves = [0] * size, [0] * size, [0] * size

    def fill(node, place):
        if place >= size:
            leaves[place - size] = round(node["leaf_value"], 4)
            return
        features[place], thresholds[place] = node.get("split_feature", 0), node.get("threshold", 0)
        fill(node.get("left_child", node), 2 * place)
        fill(node.get("right_child", node), 2 * place + 1)

    fill(tree["tree_structure"], 1)
    return " ".join(f"{number:.5g}" for number in features + thresholds + leaves)


def write(forests):
    paragraphs = ["\n".join(map(tree_line, forest.dump_model()["tree_info"])) for forest in forests]
    heading = f"{HEADING}\nFeatures: {forests[0].num_feature()}"
    MODEL.write_text("\n\n".join([heading, *paragraphs]) + "\n")


def load(path, extractor):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        pages = [json.loads(line) for index, line in enumerate(lines) if index % HELD_OUT["every"] != HELD_OUT["from"]]
    pages = [extractor.add({**page, "fold": index % FOLDS}) for index, page in enumerate(pages)]
    # Where most of the true text is not in the HTML, the labels say nothing.
    found = lambda page: np.array([len(block) for block in page["blocks"]]) @ page["labels"]
    for page in pages:
        page["weight"] = 1 if found(page) > 0.5 * len(words(page["text"])) else 0.1
    return pages, [copy for page in pages if page["weight"] == 1 for copy in variants(extractor, page)]


def main(path, program):
    extractor = Extractor(program)
    pages, copies = load(path, extractor)
    forests = []
    for trees in TREES:
        forests.append(fit_pass(extractor, pages + copies, trees))
        report(extractor, pages)
    write(forests)


if __name__ == "__main__":
    main(*sys.argv[1:])
