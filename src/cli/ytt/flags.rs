//! ytt's flags.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Parser, ValueEnum};

use crate::cli::limits::LimitFlags;

/// Renders ytt templates
#[derive(Debug, Parser)]
#[command(after_help = "Example:\n  parbake ytt -f config --data-value replicas=3")]
#[command(name = "ytt", args_override_self = true, mut_args = as_in_ytt)]
pub(super) struct Flags {
    /// `template`, the default, or `version`
    pub command: Option<String>,

    /// A file, a directory, `-` for standard input, or NAME=PATH to rename a file
    #[arg(short, long = "file", value_name = "PATH")]
    pub files: Vec<String>,
    /// Changes how files are treated: path, type, exclude, for-output or exclusive-for-output
    #[arg(long = "file-mark", value_name = "PATTERN:KEY=VALUE")]
    pub file_marks: Vec<String>,
    /// Lists the input files and stops
    #[arg(long)]
    pub files_inspect: bool,
    /// Follows symbolic links that lead to this file or directory
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    pub allow_symlink_destination: Vec<PathBuf>,
    /// Follows every symbolic link
    #[arg(long)]
    pub dangerous_allow_all_symlink_destinations: bool,

    /// Sets data values from plain YAML
    #[arg(long, value_name = "[@LIBRARY:]PATH")]
    pub data_values_file: Vec<String>,
    /// Sets strings from variables such as PREFIX_outer__inner
    #[arg(long, value_name = "[@LIBRARY:]PREFIX")]
    pub data_values_env: Vec<String>,
    /// Sets YAML values from variables such as PREFIX_outer__inner
    #[arg(long, value_name = "[@LIBRARY:]PREFIX")]
    pub data_values_env_yaml: Vec<String>,
    /// Sets one data value to a string
    #[arg(short = 'v', long, value_name = "[@LIBRARY:]KEY=TEXT")]
    pub data_value: Vec<String>,
    /// Sets one data value to parsed YAML
    #[arg(long, value_name = "[@LIBRARY:]KEY=YAML")]
    pub data_value_yaml: Vec<String>,
    /// Sets one data value to the text of a file
    #[arg(long, value_name = "[@LIBRARY:]KEY=PATH")]
    pub data_value_file: Vec<String>,
    /// Prints the final data values and stops
    #[arg(long)]
    pub data_values_inspect: bool,
    /// Prints the schema and stops; needs -o openapi-v3
    #[arg(long)]
    pub data_values_schema_inspect: bool,
    /// Skips the validation rules of data values
    #[arg(long)]
    pub dangerous_data_values_disable_validation: bool,

    /// Accepts comments that start with neither `#@` nor `#!`
    #[arg(long)]
    pub ignore_unknown_comments: bool,
    /// Lets a repeated key replace the earlier one
    #[arg(long)]
    pub implicit_map_key_overrides: bool,
    /// Accepts only the strict subset of YAML
    #[arg(short, long)]
    pub strict: bool,

    /// What to print
    #[arg(short = 'o', long = "output", value_name = "FORMAT", value_delimiter = ',')]
    pub formats: Vec<Format>,
    /// Writes one file for each template into this directory
    #[arg(long, value_name = "DIRECTORY")]
    pub output_files: Option<String>,
    /// Deletes this directory, then writes one file for each template into it
    #[arg(long, value_name = "DIRECTORY")]
    pub dangerous_emptied_output_directory: Option<String>,

    /// Accepted, and has no effect
    #[arg(long = "debug")]
    _debug: bool,
    /// Prints the version of ytt that is supported
    #[arg(long)]
    pub version: bool,

    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Yaml,
    Json,
    OpenapiV3,
}

/// A switch also takes `=true` or `=false`, and a value may start with a dash.
fn as_in_ytt(flag: Arg) -> Arg {
    match flag.get_action() {
        ArgAction::SetTrue => flag
            .action(ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_name("BOOL")
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true)
            .default_value("false")
            .hide_default_value(true)
            .default_missing_value("true"),
        _ if flag.is_positional() => flag,
        _ => flag.allow_hyphen_values(true),
    }
}
