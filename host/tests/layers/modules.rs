//! A crate's modules, and the file that defines what each of their paths names.
//!
//! Macros are not expanded. The paths in their tokens count, and an item that one defines is taken to be
//! its module's. Code that is only for tests is left out. A re-export is no import: whoever
//! uses the name imports it from the file that defines it.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, Item, ItemImpl, ItemMod, ItemUse, Type, UseTree, Visibility};

/// The text of each file, by its path from the crate's `src`.
pub type Sources = BTreeMap<String, String>;

type Path = Vec<String>;

/// By their paths from the crate's root.
pub struct Modules(BTreeMap<Path, Module>);

#[derive(Default)]
struct Module {
    file: String,
    items: BTreeSet<String>,
    /// Each with the name that it gets here.
    imports: Vec<(String, Path)>,
    globs: Vec<Path>,
    /// Every path that it spells, in `use` or elsewhere.
    mentions: BTreeSet<Path>,
    /// The types that it has an `impl` without a trait for.
    extends: Vec<Path>,
}

/// What a path names. A name may stand for a module and for a function.
enum Target<'a> {
    Module(Path),
    ItemOf(&'a str),
}

impl Modules {
    pub fn parse(sources: &Sources) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add_file(sources, Vec::new(), "lib.rs");
        modules
    }

    /// Each file with another whose items it names, and a path that does so.
    pub fn imports(&self) -> BTreeMap<(&str, &str), String> {
        let mentions = self.definitions(|module| module.mentions.iter());
        mentions.map(|(user, definer, path)| ((user, definer), path)).collect()
    }

    /// Each file with another whose type it has an inherent `impl` for, and that type.
    pub fn foreign_impls(&self) -> Vec<(&str, &str, String)> {
        self.definitions(|module| module.extends.iter()).collect()
    }

    /// Of some paths in each module, those that another file defines.
    fn definitions<'a, I: Iterator<Item = &'a Path>>(
        &'a self,
        paths: impl Fn(&'a Module) -> I,
    ) -> impl Iterator<Item = (&'a str, &'a str, String)> {
        let mut found = Vec::new();
        for (place, module) in &self.0 {
            for path in paths(module) {
                for target in self.resolve(place, path, &mut Vec::new()) {
                    if let Target::ItemOf(file) = target
                        && file != module.file
                    {
                        found.push((&*module.file, file, path.join("::")));
                    }
                }
            }
        }
        found.into_iter()
    }

    /// What a path in a module names. It is nothing for another crate's item, or a local variable.
    fn resolve(
        &self,
        place: &Path,
        path: &[String],
        open: &mut Vec<(Path, String)>,
    ) -> Vec<Target<'_>> {
        let mut targets = vec![Target::Module(place.clone())];
        for (depth, name) in path.iter().enumerate() {
            let module = targets.iter().find_map(|target| match target {
                Target::Module(module) => Some(module.clone()),
                Target::ItemOf(_) => None,
            });
            // The rest of the path lies inside an item.
            let Some(module) = module else { break };
            targets = match name.as_str() {
                "crate" => vec![Target::Module(Vec::new())],
                "super" => vec![Target::Module(module[..module.len() - 1].into())],
                "self" => vec![Target::Module(module.clone())],
                _ => self.look_up(&module, name, open),
            };
            if targets.is_empty()
                && depth > 0
                && !self.0[&module].imports.iter().any(|(own, _)| own == name)
            {
                return vec![Target::ItemOf(&self.0[&module].file)];
            }
        }
        targets
    }

    /// What a name stands for in a module. `open` has the look-ups that wait for this one.
    fn look_up(&self, place: &Path, name: &str, open: &mut Vec<(Path, String)>) -> Vec<Target<'_>> {
        let (module, child) = (&self.0[place], [&place[..], &[name.into()]].concat());
        let mut targets = Vec::new();
        targets.extend(self.0.contains_key(&child).then_some(Target::Module(child)));
        targets.extend(module.items.contains(name).then_some(Target::ItemOf(&module.file)));
        let question = (place.clone(), name.to_owned());
        if open.contains(&question) {
            return targets;
        }
        open.push(question);
        for (_, path) in module.imports.iter().filter(|(own, _)| own == name) {
            targets.extend(self.resolve(place, path, open));
        }
        for glob in &module.globs {
            for source in self.resolve(place, glob, open) {
                if let (Target::Module(source), true) = (source, targets.is_empty()) {
                    targets = self.look_up(&source, name, open);
                }
            }
        }
        open.pop();
        targets
    }

    fn add_file(&mut self, sources: &Sources, place: Path, file: &str) {
        let syntax =
            syn::parse_file(&sources[file]).unwrap_or_else(|error| panic!("{file}: {error}"));
        self.add(sources, place, file, &syntax.items);
    }

    fn add(&mut self, sources: &Sources, place: Path, file: &str, items: &[Item]) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in items.iter().filter(|item| !is_for_tests(item)) {
            let Item::Mod(ItemMod { ident, content, .. }) = item else {
                module.items.extend(name_of(item).map(Ident::to_string));
                module.visit_item(item);
                continue;
            };
            let child = [&place[..], &[ident.to_string()]].concat();
            let files = [".rs", "/mod.rs"].map(|end| child.join("/") + end);
            match (content, files.iter().find(|file| sources.contains_key(*file))) {
                (Some((_, items)), _) => self.add(sources, child, file, items),
                (None, Some(file)) => self.add_file(sources, child, file),
                (None, None) => panic!("{file} declares `{ident}`, which has no file"),
            }
        }
        self.0.insert(place, module);
    }
}

impl Module {
    fn add_use(&mut self, mut path: Path, tree: &UseTree) {
        let (ident, name) = match tree {
            UseTree::Path(tree) => {
                path.push(tree.ident.to_string());
                return self.add_use(path, &tree.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree));
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(tree) => (&tree.ident, None),
            UseTree::Rename(tree) => (&tree.ident, Some(tree.rename.to_string())),
        };
        path.extend((ident != "self").then(|| ident.to_string()));
        self.imports.push((name.unwrap_or_else(|| path[path.len() - 1].clone()), path));
    }

    /// Mentions each run of names that `::` joins.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens {
            if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
                colons += 1;
                continue;
            }
            if colons != 2 || !matches!(token, TokenTree::Ident(_)) {
                self.mentions.insert(std::mem::take(&mut path));
            }
            colons = 0;
            match token {
                TokenTree::Ident(ident) => path.push(ident.to_string()),
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                _ => {}
            }
        }
        self.mentions.insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        let known = self.imports.len();
        self.add_use(Vec::new(), &item.tree);
        if let Visibility::Inherited = item.vis {
            self.mentions.extend(self.imports[known..].iter().map(|(_, path)| path.clone()));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.insert(names_in(path));
        visit::visit_path(self, path);
    }

    /// `pub(super)` names no item.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_tokens(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    fn visit_item_impl(&mut self, block: &ItemImpl) {
        if let (None, Type::Path(own)) = (&block.trait_, &*block.self_ty) {
            self.extends.push(names_in(&own.path));
        }
        visit::visit_item_impl(self, block);
    }
}

fn names_in(path: &syn::Path) -> Path {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn name_of(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}

fn is_for_tests(item: &Item) -> bool {
    let is_mark = |attribute: &Attribute| match attribute.path().is_ident("cfg") {
        true => attribute.parse_args::<Ident>().is_ok_and(|option| option == "test"),
        false => attribute.path().is_ident("test"),
    };
    let attributes = match item {
        Item::Fn(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => return false,
    };
    attributes.iter().any(is_mark)
}
