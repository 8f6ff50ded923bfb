//! The manual shows what the program prints, and its links lead somewhere.

use std::fs;
use std::path::Path;

use crate::support::*;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The first fenced block of that language in a page.
fn block(page: &str, language: &str) -> String {
    let text = fs::read_to_string(root().join(page)).unwrap();
    text.split(&format!("```{language}\n")).nth(1).unwrap().split("```\n").next().unwrap().to_owned()
}

/// The lines outside fenced blocks.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    text.split("\n```").step_by(2).flat_map(str::lines)
}

/// What GitHub calls each heading in a link.
fn anchors(text: &str) -> Vec<String> {
    let headings = prose(text).filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").replace(is_dropped, "")).collect()
}

#[test]
fn the_readme_shows_the_whole_diff_of_its_example() {
    let repo = Repo::new();
    tree(&root().join("examples/flux")).iter().for_each(|(name, text)| repo.write(name, text));
    repo.commit();
    let file = "apps/production/values.yaml";
    repo.write(file, repo.read(file).replace("uploads: disk", "uploads: bucket"));
    let run = repo.run("diff --base HEAD", 1);
    assert_eq!(run.stdout, block("README.md", "diff"));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn the_picture_of_the_platform_is_what_graph_draws() {
    let repo = Repo::new();
    let drawn = Run::of(repo.command("graph --env eu-north --format mermaid").arg(root().join("examples/platform")), 0);
    assert_eq!(drawn.stdout, block("examples/README.md", "mermaid"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut pages = ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md"].map(|name| root().join(name)).to_vec();
    for directory in ["docs", "examples"].map(|name| root().join(name)) {
        pages.extend(tree(&directory).keys().filter(|name| name.ends_with(".md")).map(|name| directory.join(name)));
    }
    let mut broken = Vec::new();
    for page in &pages {
        let text = fs::read_to_string(page).unwrap();
        let links = prose(&text).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let has_heading = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|name| name == anchor);
            if !target.exists() || !(anchor.is_empty() || has_heading()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
