//! Which files of a crate name something that another file defines.
//!
//! It reads tokens and not syntax, so that paths inside macros count. Test code does not.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

type Segments = Vec<String>;

#[derive(Default)]
pub struct Crate {
    modules: BTreeMap<Segments, Module>,
}

#[derive(Default)]
struct Module {
    /// The module whose file it is written in.
    file: String,
    /// What each name that a `use` brings in stands for.
    bindings: BTreeMap<String, Segments>,
    /// Every path that it writes. A `pub use` only passes a name on, and is left out.
    paths: Vec<Segments>,
}

impl Crate {
    pub fn read(root: &Path) -> Crate {
        let mut all = Crate::default();
        all.read_file(root, root.parent().unwrap(), &[]);
        all
    }

    /// For each file, by its module's path, the other files that it imports from.
    pub fn imports(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (name, module) in &self.modules {
            let homes = module.paths.iter().filter_map(|path| self.home(name, path));
            let files = homes.map(|(home, _)| self.modules[&home].file.clone());
            let others = files.filter(|file| *file != module.file);
            imports
                .entry(module.file.clone())
                .or_default()
                .extend(others);
        }
        imports
    }

    /// The module that a path leads to, and whether it names an item of that module.
    fn home(&self, from: &[String], path: &[String]) -> Option<(Segments, bool)> {
        let mut at = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(name)].concat();
            match (name.as_str(), self.modules[&at].bindings.get(name)) {
                ("crate", _) => at.clear(),
                ("super", _) => drop(at.pop()),
                ("self", _) => {}
                _ if self.modules.contains_key(&child) => at = child,
                // `use anyhow::anyhow` does not lead back to itself.
                (_, Some(bound)) if bound[0] != *name => match self.home(&at, bound)? {
                    (module, false) => at = module,
                    item => return Some(item),
                },
                _ => return (index != 0).then_some((at, true)),
            }
        }
        Some((at, false))
    }

    fn read_file(&mut self, file: &Path, directory: &Path, name: &[String]) {
        let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        self.modules.entry(name.to_vec()).or_default().file = name.join("::");
        self.scan(text.parse().unwrap(), directory, name);
    }

    fn scan(&mut self, stream: TokenStream, directory: &Path, name: &[String]) {
        let tokens = Vec::from_iter(stream);
        let mut rest = &tokens[..];
        let mut is_public = false;
        while let [first, after @ ..] = rest {
            let module = self.modules.get_mut(name).unwrap();
            let was_public = std::mem::take(&mut is_public);
            rest = match (first, after) {
                (TokenTree::Group(group), _) if group.stream().to_string() == "cfg (test)" => {
                    let end = after
                        .iter()
                        .position(|token| is(token, ';') || is_block(token));
                    &after[end.map_or(after.len(), |end| end + 1)..]
                }
                (TokenTree::Group(group), _) => {
                    is_public = was_public;
                    self.scan(group.stream(), directory, name);
                    after
                }
                (TokenTree::Ident(word), _) if word == "pub" => {
                    is_public = true;
                    after
                }
                (TokenTree::Ident(word), [TokenTree::Ident(child), body, after @ ..])
                    if word == "mod" =>
                {
                    let (file, directory) =
                        (module.file.clone(), directory.join(child.to_string()));
                    let child = [name, &[child.to_string()]].concat();
                    if let TokenTree::Group(body) = body {
                        self.modules.entry(child.clone()).or_default().file = file;
                        self.scan(body.stream(), &directory, &child);
                    } else {
                        let alone = Some(directory.with_extension("rs")).filter(|it| it.exists());
                        self.read_file(
                            &alone.unwrap_or(directory.join("mod.rs")),
                            &directory,
                            &child,
                        );
                    }
                    after
                }
                (TokenTree::Ident(word), [next, ..]) if word == "use" && !is(next, '<') => {
                    let end = after.iter().position(|token| is(token, ';')).unwrap();
                    for (binding, path) in use_tree(&after[..end], Vec::new()) {
                        module.paths.extend((!was_public).then(|| path.clone()));
                        module.bindings.insert(binding, path);
                    }
                    &after[end..]
                }
                (TokenTree::Ident(word), _) => {
                    let (mut path, mut after) = (vec![word.to_string()], after);
                    while let [a, b, TokenTree::Ident(next), more @ ..] = after
                        && is(a, ':')
                        && is(b, ':')
                    {
                        path.push(next.to_string());
                        after = more;
                    }
                    module.paths.extend((path.len() > 1).then_some(path));
                    after
                }
                _ => after,
            };
        }
    }
}

/// Each name that a `use` binds, with its path.
fn use_tree(tokens: &[TokenTree], mut path: Segments) -> Vec<(String, Segments)> {
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Ident(word) if word == "as" => {
                return vec![(tokens[index + 1].to_string(), path)];
            }
            TokenTree::Ident(word) if word == "self" && !path.is_empty() => {}
            TokenTree::Ident(word) => path.push(word.to_string()),
            TokenTree::Group(group) => {
                let inner = Vec::from_iter(group.stream());
                let parts = inner
                    .split(|token| is(token, ','))
                    .filter(|part| !part.is_empty());
                return parts
                    .flat_map(|part| use_tree(part, path.clone()))
                    .collect();
            }
            _ if is(token, '*') => return vec![("*".to_owned(), path)],
            _ => {}
        }
    }
    vec![(path.last().unwrap().clone(), path)]
}

fn is(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}
