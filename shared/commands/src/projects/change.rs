//! Adding a project, which is the act of trusting its config, and removing one.

use std::fs;
use std::path::{Path, PathBuf};

use fairway_append::open_upgraded;
use fairway_model::{Error, Result, text};
use fairway_store::{CONFIG_PATH, Entry, Location, Project, ProjectList, ProjectName, Site};
use fairway_watching::permitted_by;
use schemars::JsonSchema;
use serde::Serialize;
use toml_edit::{Item, Table, value};

use super::ListedProject;
use super::list_file::{ListFile, write_private};

const HEADING: &str = "# NAME=value lines, which the watcher uses only for ";

/// The project to add, as a command line gives it.
pub struct Wanted {
    pub folder: PathBuf,
    pub config: Option<PathBuf>,
    pub database: Option<String>,
    pub name: Option<ProjectName>,
}

#[derive(Serialize, JsonSchema)]
pub struct AddedProject {
    #[serde(flatten)]
    pub project: ListedProject,
    /// False if it was listed before, and its config is now trusted anew.
    pub is_new: bool,
    /// What the watcher may now run and read.
    pub trusted: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct RemovedProject {
    pub name: String,
    /// Where its variables wait until the same project is added again.
    pub variables_kept_in: Option<PathBuf>,
}

pub fn add_project(wanted: Wanted) -> Result<AddedProject> {
    let Wanted { folder, config, database, name } = wanted;
    let real = |path: &Path| path.canonicalize().map_err(|error| Error::file("read", path, &error));
    let (folder, config) = (real(&folder)?, config.as_deref().map(real).transpose()?);
    let found = Project::find_from(&folder, config.as_deref(), database.as_deref())?;
    if found.keeping.config_is_stand_in {
        return Err(Error::refused(format!("{} is only a branch's config", found.config_path.display()))
            .hint("merge it, so that the main checkout has it, then add the project"));
    }
    let mut file = ListFile::hold()?;
    let before = file.list.entry_of(&found).cloned();
    let name = choose_name(&mut file, name, before.as_ref(), &found)?;
    // A project's database is not forgotten because one shell lacks FAIRWAY_DB.
    let database = match (database, found.database.file()) {
        (None, _) => before.as_ref().and_then(|before| before.database.clone()),
        (Some(_), _) if found.keeping.named.is_some() => None,
        (Some(_), Some(path)) => Some(as_text(path)?.into()),
        (Some(url), None) => Some(url),
    };
    write_entry(&mut file, before.as_ref(), &name, &found, database)?;

    let list = file.edited()?;
    let entry = list.named(name.as_str()).ok_or_else(|| list.mistakes[list.mistakes.len() - 1].clone())?;
    let project = entry.open()?;
    require_own_database(&list, entry, &project)?;
    open_upgraded(project.clone())?;
    write_private(&entry.trusted_file(), &project.config_source)?;
    let earlier = before.as_ref().map_or_else(|| entry.shelved_variables_file(), Entry::variables_file);
    if !entry.variables_file().exists() && !moved(&earlier, &entry.variables_file())? {
        // Made here, it is private before any secret is typed into it.
        write_private(&entry.variables_file(), &heading_for(&entry.path))?;
    }
    file.save()?;
    let trusted = permitted_by(&project.config);
    Ok(AddedProject { project: ListedProject::of(&list, entry), is_new: before.is_none(), trusted })
}

fn heading_for(path: &Path) -> String {
    format!("{HEADING}{}\n", text::one_line(&path.to_string_lossy()))
}

/// Beside a bare repo, this is the worktree that holds the config, and not the project's root.
fn home_of(project: &Project) -> PathBuf {
    Site::of_config(project.config_path.clone()).root
}

fn choose_name(
    file: &mut ListFile,
    asked: Option<ProjectName>,
    before: Option<&Entry>,
    project: &Project,
) -> Result<ProjectName> {
    let own = before.map(|before| &before.name);
    let (folder, heading) = (file.list.folder.clone(), heading_for(&home_of(project)));
    // An entry that was deleted by hand leaves its credentials behind.
    let has_anothers_variables = |name: &ProjectName| {
        let left = fs::read_to_string(ProjectList::variables_file(&folder, name)).unwrap_or_default();
        left.starts_with(HEADING) && left.lines().next() != heading.lines().next()
    };
    let mut is_free =
        |name: &ProjectName| Some(name) == own || file.key_of(name.as_str()).is_none() && !has_anothers_variables(name);
    match asked.or(own.cloned()) {
        Some(name) if is_free(&name) => Ok(name),
        Some(name) => {
            Err(Error::conflict(format!("another project has the name {name}, or has left its variables under it"))
                .hint("pass another --name; `fairway project list` shows those in use"))
        }
        None => Ok(ProjectName::candidates(&project.name()).find(is_free).expect("they have no end")),
    }
}

fn write_entry(
    file: &mut ListFile,
    before: Option<&Entry>,
    name: &ProjectName,
    project: &Project,
    database: Option<String>,
) -> Result<()> {
    let key = before.and_then(|before| file.key_of(before.name.as_str()));
    let kept = key.and_then(|key| file.projects().remove(&key));
    let mut item = kept.unwrap_or_else(|| Item::Table(Table::new()));
    let table = item.as_table_like_mut().expect("an entry is a table");
    let home = home_of(project);
    let config = (project.config_path != home.join(CONFIG_PATH)).then(|| as_text(&project.config_path)).transpose()?;
    for (key, wanted) in [("path", Some(as_text(&home)?)), ("config", config), ("database", database.as_deref())] {
        match wanted {
            Some(wanted) if table.get(key).and_then(Item::as_str) == Some(wanted) => {}
            Some(wanted) => drop(table.insert(key, value(wanted))),
            None => drop(table.remove(key)),
        }
    }
    file.projects().insert(name.as_str(), item);
    Ok(())
}

fn as_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::refused(format!("{} is not UTF-8 text", path.display())).hint("rename it"))
}

/// A `FAIRWAY_DB` that was left over from another project would show that one's tasks under this one's name.
fn require_own_database(list: &ProjectList, entry: &Entry, project: &Project) -> Result<()> {
    let database = project.database.to_string();
    let shares_it = |other: &&Entry| {
        let given = other.database.iter().flat_map(|typed| Location::parse(typed, &other.path));
        let is_within = project.database.file().is_some_and(|file| file.starts_with(other.path.join(".fairway")));
        other.name != entry.name && (is_within || given.map(|theirs| theirs.to_string()).any(|it| it == database))
    };
    list.entries.iter().find(shares_it).map_or(Ok(()), |other| {
        Err(Error::conflict(format!("{database} is the database of {}", other.name))
            .hint("unset FAIRWAY_DB, or give this project's own database with --db"))
    })
}

/// Says whether there was a file to move.
fn moved(from: &Path, to: &Path) -> Result<bool> {
    let is_there = from.symlink_metadata().is_ok();
    is_there.then(|| fs::rename(from, to)).transpose().map_err(|error| Error::file("move", from, &error))?;
    Ok(is_there)
}

/// The project's own files are left as they are.
pub fn remove_project(name: &str) -> Result<RemovedProject> {
    let mut file = ListFile::hold()?;
    let Some(key) = file.key_of(name) else {
        let names = file.list.entries.iter().map(|entry| entry.name.as_str());
        let hint = text::suggestion(name, names, "see `fairway project list`");
        return Err(Error::not_found(format!("no project is listed as {}", text::excerpt(name, 60))).hint(hint));
    };
    let entry = file.list.named(key.trim()).cloned();
    file.projects().remove(&key);
    // The next project of this name must not inherit its credentials, so they go before the name is free.
    let shelve = |entry: &Entry| {
        let shelf = entry.shelved_variables_file();
        moved(&entry.variables_file(), &shelf).map(|moved| moved.then_some(shelf))
    };
    let variables_kept_in = entry.as_ref().map(shelve).transpose()?.flatten();
    file.save()?;
    // It fails for a project that was written into the list by hand, and so has no such file.
    drop(entry.map(|entry| fs::remove_file(entry.trusted_file())));
    Ok(RemovedProject { name: key, variables_kept_in })
}
