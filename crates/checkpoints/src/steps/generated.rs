//! Names that tell what an ignored entry is for.

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `.env`, `.env.local`, `.envrc` or `prod.env`, but no template for one.
pub fn is_env_file(path: &str) -> bool {
    let name = last_part(path);
    (name.starts_with(".env") || name.ends_with(".env"))
        && ![".example", ".sample", ".template"].iter().any(|ending| name.ends_with(ending))
}

/// What a test run or a linter writes on the side, and makes again if it is gone.
pub fn is_cache(path: &str) -> bool {
    let is_cache_name = |name: &str| {
        name.trim_end_matches('_').ends_with("cache")
            || name.starts_with(".coverage")
            || [".pyc", ".tsbuildinfo"].iter().any(|ending| name.ends_with(ending))
            || matches!(name, "coverage" | "htmlcov" | ".nyc_output" | ".hypothesis")
    };
    path.split('/').any(is_cache_name) && !is_env_file(path)
}

/// A cache that is made again at no cost, so that even its removal is no loss. Any other may have taken hours to fill.
pub fn is_disposable_folder(path: &str) -> bool {
    matches!(
        last_part(path),
        "__pycache__" | ".pytest_cache" | ".mypy_cache" | ".ruff_cache" | "coverage" | "htmlcov" | ".nyc_output"
    )
}

pub fn is_log(path: &str) -> bool {
    path.ends_with(".log") || last_part(path) == "nohup.out"
}

/// A folder whose contents a build or an installer replaces at will.
pub fn is_output_folder(path: &str) -> bool {
    const NAMES: [&str; 13] = [
        "node_modules",
        "target",
        "build",
        "dist",
        "out",
        "obj",
        "venv",
        ".venv",
        ".tox",
        ".next",
        ".nuxt",
        ".gradle",
        ".turbo",
    ];
    NAMES.contains(&last_part(path)) || is_cache(path)
}

/// Whether the file at `path` looks like an archive or a backup that may have `original` in it.
pub fn may_contain(path: &str, original: &str) -> bool {
    const ARCHIVES: [&str; 10] = ["tar", "tgz", "gz", "bz2", "xz", "zst", "lz4", "zip", "7z", "bundle"];
    last_part(path).starts_with(last_part(original))
        || path.rsplit_once('.').is_some_and(|(_, extension)| ARCHIVES.contains(&extension))
}
