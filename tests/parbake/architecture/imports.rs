//! Finds the paths that each module mentions outside its tests, and the module that defines what a path names.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// A path as its segments. A module's starts with `crate`.
pub type Path = Vec<String>;
pub type Modules = BTreeMap<Path, Module>;

pub struct Mention {
    pub path: Path,
    pub line: usize,
    pub is_reexport: bool,
}

#[derive(Default)]
pub struct Module {
    pub file: String,
    pub mentions: Vec<Mention>,
    children: Vec<String>,
    imports: BTreeMap<String, Path>,
    /// How many `mod name { ... }` blocks the visitor is in. They count as part of their file.
    depth: usize,
}

/// `files` are named from `src/`.
pub fn modules(files: &BTreeMap<String, String>) -> Modules {
    let (mut modules, mut pending) = (Modules::new(), vec![vec!["crate".to_owned()]]);
    while let Some(path) = pending.pop() {
        let stem = if path.len() == 1 { "lib".to_owned() } else { path[1..].join("/") };
        let file = [format!("{stem}.rs"), format!("{stem}/mod.rs")].into_iter().find(|file| files.contains_key(file));
        let mut module = Module { file: file.unwrap_or_else(|| panic!("no file for {stem}")), ..Module::default() };
        module.visit_file(&syn::parse_file(&files[&module.file]).unwrap());
        pending.extend(module.children.iter().map(|child| [&path[..], std::slice::from_ref(child)].concat()));
        modules.insert(path, module);
    }
    modules
}

/// The modules that `path` leads through from the module `at`, re-exports included.
/// The last is the one that defines the item. `None` stands there if the path names a module.
pub fn route(modules: &Modules, at: &[String], path: &[String]) -> Vec<Option<Path>> {
    let (mut at, mut path, mut steps) = (at.to_vec(), path.to_vec(), Vec::new());
    // Bounded, since a function and a type of one name can make imports seem to loop.
    for _ in 0..100 {
        if path.is_empty() {
            break;
        }
        let (first, module) = (path.remove(0), &modules[&at]);
        let is_child = module.children.contains(&first);
        // `use name;` and `use name::name;` of another crate lead nowhere new.
        let import = module.imports.get(&first).filter(|to| to[0] != first || is_child);
        match (first.as_str(), import) {
            ("crate", _) => at.truncate(1),
            ("super", _) => at.truncate(at.len() - 1),
            ("self", _) => {}
            _ if is_child && (import.is_none() || !path.is_empty()) => at.push(first),
            (_, Some(import)) => path = [&import[..], &path].concat(),
            (_, None) => return [steps, vec![Some(at)]].concat(),
        }
        steps.push(Some(at.clone()));
    }
    [steps, vec![None]].concat()
}

fn is_test(attributes: &[syn::Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    let mut conditions = lists.filter(|list| list.path.is_ident("cfg")).map(|list| list.tokens.to_string());
    conditions.any(|condition| condition == "test" || condition.replace(' ', "").starts_with("all(test,"))
}

impl Module {
    fn mention(&mut self, segments: &[&Ident], is_reexport: bool) -> Path {
        let own = segments.iter().take(self.depth).take_while(|segment| **segment == "super").count();
        let path: Path = segments[own..].iter().map(ToString::to_string).collect();
        if let Some(last) = segments.last() {
            self.mentions.push(Mention { path: path.clone(), line: last.span().start().line, is_reexport });
        }
        path
    }

    fn import(&mut self, prefix: &[&Ident], tree: &syn::UseTree, is_reexport: bool) {
        let (name, alias) = match tree {
            syn::UseTree::Path(path) => {
                return self.import(&[prefix, &[&path.ident]].concat(), &path.tree, is_reexport);
            }
            syn::UseTree::Group(all) => return all.items.iter().for_each(|it| self.import(prefix, it, is_reexport)),
            syn::UseTree::Glob(glob) => (&Ident::new("_", glob.star_token.span), None),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(&rename.rename)),
        };
        let segments = if name == "self" { prefix.to_vec() } else { [prefix, &[name]].concat() };
        let path = self.mention(&segments, is_reexport);
        let alias = alias.unwrap_or(segments[segments.len() - 1]);
        if alias != "_" && !path.is_empty() {
            self.imports.insert(alias.to_string(), path);
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &syn::Item) {
        use syn::Item::{Const, Enum, Fn, Impl, Macro, Mod, Static, Struct, Trait, Type, Use};
        match item {
            Const(syn::ItemConst { attrs, .. }) | Enum(syn::ItemEnum { attrs, .. }) if is_test(attrs) => {}
            Fn(syn::ItemFn { attrs, .. }) | Impl(syn::ItemImpl { attrs, .. }) if is_test(attrs) => {}
            Macro(syn::ItemMacro { attrs, .. }) | Mod(syn::ItemMod { attrs, .. }) if is_test(attrs) => {}
            Static(syn::ItemStatic { attrs, .. }) | Struct(syn::ItemStruct { attrs, .. }) if is_test(attrs) => {}
            Trait(syn::ItemTrait { attrs, .. }) | Type(syn::ItemType { attrs, .. }) if is_test(attrs) => {}
            Use(import) if is_test(&import.attrs) => {}
            Use(import) => self.import(&[], &import.tree, !matches!(import.vis, syn::Visibility::Inherited)),
            Mod(module) if module.content.is_none() => self.children.push(module.ident.to_string()),
            Mod(module) => {
                self.depth += 1;
                visit::visit_item_mod(self, module);
                self.depth -= 1;
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        if !is_test(&function.attrs) {
            visit::visit_impl_item_fn(self, function);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.mention(&path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>(), false);
        visit::visit_path(self, path);
    }

    /// `CONSTANT.method()` counts as the path `CONSTANT::method`.
    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if let syn::Expr::Path(receiver) = &*call.receiver
            && let Some(constant) = receiver.path.segments.last().map(|segment| &segment.ident)
            && !constant.to_string().contains(char::is_lowercase)
        {
            self.mention(&[constant, &call.method], false);
        }
        visit::visit_expr_method_call(self, call);
    }

    /// The arguments of a macro or an attribute, in which each run of `a::b` counts as a path.
    fn visit_token_stream(&mut self, stream: &TokenStream) {
        let tokens: Vec<TokenTree> = stream.clone().into_iter().collect();
        let (mut path, mut punctuation) = (Vec::new(), String::new());
        for token in &tokens {
            match token {
                TokenTree::Punct(mark) => punctuation.push(mark.as_char()),
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                TokenTree::Ident(name) if punctuation == "::" => path.push(name),
                TokenTree::Ident(name) if punctuation != "." => {
                    self.mention(&std::mem::replace(&mut path, vec![name]), false);
                }
                _ => {}
            }
            if !matches!(token, TokenTree::Punct(_)) {
                punctuation.clear();
            }
        }
        self.mention(&path, false);
    }
}
