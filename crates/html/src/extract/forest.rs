//! Gradient-boosted decision trees, as `content-model/fit.py` writes them.

use std::sync::LazyLock;

const DEPTH: usize = 5;
const LEAVES: usize = 1 << DEPTH;

/// One forest for each pass over the blocks.
pub static PASSES: LazyLock<Vec<Forest>> = LazyLock::new(|| {
    let (heading, forests) = include_str!("model.txt").split_once("\n\n").expect("the model has a heading");
    let count = heading.rsplit_once("Features: ").and_then(|(_, count)| count.parse().ok());
    let features = count.expect("the heading counts the features");
    forests
        .split("\n\n")
        .map(|forest| Forest { trees: forest.lines().map(DecisionTree::parse).collect(), features })
        .collect()
});

pub struct Forest {
    trees: Vec<DecisionTree>,
    /// How many a row had when it was fitted. The trees name them by position.
    features: usize,
}

/// A complete binary tree. The children of split `n` are `2n` and `2n + 1`, and the root is 1.
struct DecisionTree {
    features: [u8; LEAVES],
    thresholds: [f32; LEAVES],
    leaves: [f32; LEAVES],
}

impl DecisionTree {
    fn parse(line: &str) -> Self {
        let mut numbers =
            line.split_ascii_whitespace().map(|number| number.parse::<f32>().expect("the model is numbers"));
        let mut next = || std::array::from_fn(|_| numbers.next().expect("each tree is complete"));
        Self { features: next().map(|feature: f32| feature as u8), thresholds: next(), leaves: next() }
    }
}

impl Forest {
    /// How likely the block that `row` describes is to be content.
    pub fn score(&self, row: &[f32]) -> f32 {
        assert_eq!(row.len(), self.features, "the features have changed, so the model needs a new fit");
        // With a place for every `u8` and no branch on the data, the processor walks several trees at once.
        let mut values = [0.0; 256];
        values[..row.len()].copy_from_slice(row);
        let leaf = |tree: &DecisionTree| {
            let step =
                |node: usize| 2 * node + usize::from(values[usize::from(tree.features[node])] > tree.thresholds[node]);
            tree.leaves[(0..DEPTH).fold(1, |node, _| step(node)) - LEAVES]
        };
        1.0 / (1.0 + (-self.trees.iter().map(leaf).sum::<f32>()).exp())
    }
}
