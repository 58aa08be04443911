//! Rust lets modules use each other in a circle. Ours do not, at any depth.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fairway_rules::tasks::find_cycle;
use fairway_tests::repository;
use syn::visit::Visit;
use syn::{Item, UseTree};

type Names = Vec<String>;

/// A module's re-exports, and every path that it names.
#[derive(Default)]
struct Module {
    exports: BTreeMap<String, Names>,
    paths: Vec<Names>,
}

fn leaves(tree: &UseTree) -> Vec<Names> {
    match tree {
        UseTree::Path(path) => {
            leaves(&path.tree).into_iter().map(|rest| [vec![path.ident.to_string()], rest].concat()).collect()
        }
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(name) => vec![vec![name.ident.to_string()]],
        UseTree::Glob(_) => vec![Vec::new()],
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(used) if matches!(used.vis, syn::Visibility::Inherited) => self.paths.extend(leaves(&used.tree)),
            Item::Use(used) => self
                .exports
                .extend(leaves(&used.tree).into_iter().filter_map(|path| Some((path.last()?.clone(), path)))),
            // Unit tests.
            Item::Mod(_) => {}
            other => syn::visit::visit_item(self, other),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }
}

fn read(folder: &Path, here: &[String], modules: &mut BTreeMap<Names, Module>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let own = (!["lib", "main", "mod"].contains(&stem)).then(|| stem.to_owned());
        let name: Names = here.iter().cloned().chain(own).collect();
        if path.is_dir() {
            read(&path, &name, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let file = syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap();
            modules.entry(name).or_default().visit_file(&file);
        }
    }
}

/// The module that defines what `path` names, seen from the module `at`.
fn resolve(modules: &BTreeMap<Names, Module>, mut at: Names, path: &[String]) -> Names {
    for step in path {
        let child = [at.clone(), vec![step.clone()]].concat();
        match step.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            _ if modules.contains_key(&child) => at = child,
            _ => {
                let export = modules[&at].exports.get(step).filter(|export| export.len() > 1);
                return export.map_or(at.clone(), |export| resolve(modules, at, export));
            }
        }
    }
    at
}

/// A circle among the modules of one folder, each taken with all that is inside it.
fn cycle_in(source: &Path) -> Option<Names> {
    let mut modules = BTreeMap::new();
    read(source, &[], &mut modules);
    let mut edges = BTreeMap::<String, BTreeSet<String>>::new();
    for (user, module) in &modules {
        for path in
            module.paths.iter().filter(|path| path.first().is_some_and(|root| root == "crate" || root == "super"))
        {
            let used = resolve(&modules, user.clone(), path);
            if let Some(depth) = user.iter().zip(&used).position(|(a, b)| a != b) {
                edges.entry(user[..=depth].join("::")).or_default().insert(used[..=depth].join("::"));
            }
        }
    }
    let starts: Names = edges.keys().cloned().collect();
    find_cycle(&edges.into_iter().map(|(user, used)| (user, Vec::from_iter(used))).collect(), &starts)
}

#[test]
fn no_modules_of_a_shared_crate_use_each_other_in_a_circle() {
    let crates = repository().join("shared").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cycles: Vec<_> =
        crates.filter_map(|path| Some((path.file_name()?.to_owned(), cycle_in(&path.join("src"))?))).collect();
    assert_eq!(cycles, []);
}

#[test]
fn a_circle_through_a_re_export_is_found() {
    let source = tempfile::tempdir().unwrap();
    let files =
        [("lib.rs", "mod a; mod b; pub use a::A;"), ("a.rs", "fn f() { crate::b::g() }"), ("b.rs", "use crate::A;")];
    files.iter().for_each(|(name, text)| std::fs::write(source.path().join(name), text).unwrap());
    assert_eq!(cycle_in(source.path()).unwrap(), ["a", "b", "a"]);
}
