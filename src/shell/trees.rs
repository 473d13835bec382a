use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;

use crate::process::Tree;

/// Every tree that a session and its jobs have started.
#[derive(Clone, Default)]
pub struct Trees(Arc<Mutex<Vec<Arc<Tree>>>>);

impl Trees {
    pub fn add(&self, tree: Arc<Tree>) {
        let mut trees = self.0.lock();
        trees.retain(|tree| !tree.is_over());
        trees.push(tree);
    }

    pub async fn end(&self, grace: Duration) {
        let trees = self.0.lock().clone();
        let endings: Vec<_> =
            trees.into_iter().map(|tree| tokio::spawn(async move { tree.end(grace).await })).collect();
        for ending in endings {
            let _ = ending.await;
        }
        self.0.lock().retain(|tree| !tree.is_over());
    }
}
