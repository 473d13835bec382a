//! A single command as plain `bash -c`, for when nothing has to be asked of bash afterwards.

use std::{path::Path, sync::Arc};

use super::{
    bash::{Program, scratch_folder, while_pumping},
    command::Command,
    driver::NULL_DEVICE,
    input::Stdin,
    inspect,
    taps::Taps,
    transcript::Transcript,
    trees::Trees,
};
use crate::{
    error::{Error, Result},
    process::{Environment, Exit, Launch, Tree, check_directory},
    task::CancelToken,
};

/// Below Linux's limit for one argument.
const LONGEST_BYTES: usize = 100_000;

pub fn suits(command: &Command, env: &Environment) -> bool {
    let brings_code = |name: &String| name == "BASH_ENV" || name.starts_with("BASH_FUNC_");
    cfg!(unix)
        && command.text.len() + command.env.values().map(String::len).sum::<usize>() < LONGEST_BYTES
        && !env.keys().chain(command.env.keys()).any(brings_code)
        && inspect::stays_put(&command.text)
}

/// Returns `None` after a stop. What a finished command leaves running is in `trees`.
pub async fn run(
    program: &Program,
    cwd: &Path,
    env: &Environment,
    command: &Command,
    trees: &Trees,
    transcript: &mut Transcript,
    token: &CancelToken,
) -> Result<Option<Exit>> {
    check_directory(cwd)?;
    if token.reason().is_some() {
        return Ok(None);
    }
    let (folder, stdin) = (scratch_folder()?, Stdin::new(&command.stdin)?);
    let taps = Taps::open(folder.path(), transcript).map_err(|cause| Error::io("open the output channel", cause))?;
    let stdout = taps.path(0).unwrap_or(NULL_DEVICE);
    let launch = Launch {
        program: program.path.clone(),
        args: ["-c", "--", &command.text, &program.name].map(Into::into).into(),
        cwd: cwd.into(),
        env: env
            .clone()
            .into_iter()
            .chain(command.env.clone())
            .chain([("PWD".into(), cwd.to_string_lossy().into())])
            .collect(),
        terminal: None,
        scratch: Some(folder.path().into()),
    };
    let tree = Tree::spawn_with_streams(&launch, [&stdin.path, stdout, taps.path(1).unwrap_or(stdout)].map(Path::new))?;
    let tree = Arc::new(tree);
    trees.add(tree.clone());
    // The tree removes it from here on.
    let _ = folder.keep();
    let mut taps = Some(taps);
    let exit = while_pumping(&mut taps, token.race(tree.wait())).await.ok();
    if exit.is_none() {
        taps.iter_mut().for_each(|taps| taps.transcript.stopping = true);
        while_pumping(&mut taps, tree.end(command.grace)).await;
    }
    taps.into_iter().for_each(Taps::finish);
    Ok(exit)
}
