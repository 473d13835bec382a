//! A command on a terminal, under a bash of its own that starts from a session's state.

use std::path::PathBuf;

use natives_base::Result;

use super::{
    command::UNATTENDED,
    overrides::Overrides,
    session::{Owner, Session},
    state::{SessionState, check_changes},
};
use crate::process::{EnvironmentChanges, Launcher, Spawn, Startup};

pub struct TerminalLauncher {
    pub owner: Owner,
    pub state: SessionState,
}

impl Launcher for TerminalLauncher {
    fn launch(&self, command: String, cwd: Option<PathBuf>, env: EnvironmentChanges, spawn: Spawn) -> Result<Startup> {
        check_changes("env", &env)?;
        // It keeps its state, which is where our defaults are told from the user's settings.
        let mut session = Session::new(self.owner.clone(), self.state.clone(), false);
        let cwd = session.directory_for(cwd.as_deref())?;
        session.spawn(Some(spawn))?;
        Ok(Box::pin(async move {
            session.prepare().await?;
            let mut changes = attended(&session).await;
            changes.extend(env);
            let changes = session.owner.config.for_bash(changes);
            session.run_on_terminal(&command, &Overrides { cwd, env: &changes }).await
        }))
    }
}

/// Puts back what the defaults for commands with no terminal have replaced.
async fn attended(session: &Session) -> EnvironmentChanges {
    let (Owner { config, user, .. }, now) = (&session.owner, session.state.saved().await.unwrap_or_default());
    let theirs = match user {
        Some(user) => user.state().await,
        None => None,
    };
    let original =
        |name: &str| theirs.as_ref().map_or_else(|| config.host_env.get(name).cloned(), |theirs| theirs.value(name));
    (UNATTENDED.iter())
        .filter(|(name, value)| !config.session_env.contains_key(*name) && now.value(name).as_deref() == Some(value))
        .map(|(name, _)| (name.to_string(), original(name)))
        .collect()
}
