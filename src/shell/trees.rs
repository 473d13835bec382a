use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::process::Tree;

/// Every tree that a session and its jobs have started.
#[derive(Clone)]
pub struct Trees {
    trees: Arc<Mutex<Vec<Arc<Tree>>>>,
    owner_end: CancellationToken,
}

impl Trees {
    pub fn dying_with(owner_end: CancellationToken) -> Self {
        Self { trees: Arc::default(), owner_end }
    }

    pub fn add(&self, tree: Arc<Tree>) {
        tree.die_with(self.owner_end.clone());
        let mut trees = self.trees.lock();
        trees.retain(|tree| !tree.is_over());
        trees.push(tree);
    }

    pub async fn end(&self, grace: Duration) {
        let trees = self.trees.lock().clone();
        let endings: Vec<_> =
            trees.into_iter().map(|tree| tokio::spawn(async move { tree.end(grace).await })).collect();
        for ending in endings {
            let _ = ending.await;
        }
        self.trees.lock().retain(|tree| !tree.is_over());
    }
}
