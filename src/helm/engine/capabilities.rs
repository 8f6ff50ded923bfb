//! `.Capabilities`: what a chart learns of the cluster and of helm.

use super::Dialect;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::gotemplate::value::{Element, Field, Kind, Object, Record, Type, Value};
use crate::gotemplate::{Function, Param, Result, function};

/// The groups that helm's Kubernetes client knows, in its order. `3:` or `4:` marks a version that only one has.
const BUILT_IN: &[(&str, &str)] = &[
    ("", "v1"),
    ("admissionregistration.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("internal.apiserver.k8s.io/", "v1alpha1"),
    ("apps/", "v1 v1beta1 v1beta2"),
    ("authentication.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("authorization.k8s.io/", "v1 v1beta1"),
    ("autoscaling/", "v1 v2 3:v2beta1 3:v2beta2"),
    ("batch/", "v1 v1beta1"),
    ("certificates.k8s.io/", "v1 v1beta1 v1alpha1"),
    ("coordination.k8s.io/", "v1alpha2 v1beta1 v1"),
    ("discovery.k8s.io/", "v1 v1beta1"),
    ("events.k8s.io/", "v1 v1beta1"),
    ("extensions/", "v1beta1"),
    ("flowcontrol.apiserver.k8s.io/", "v1 v1beta1 v1beta2 v1beta3"),
    ("networking.k8s.io/", "v1 v1beta1"),
    ("node.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("policy/", "v1 v1beta1"),
    ("rbac.authorization.k8s.io/", "v1 v1beta1 v1alpha1"),
    ("resource.k8s.io/", "v1 v1beta2 v1beta1 v1alpha3"),
    ("scheduling.k8s.io/", "3:v1alpha1 4:v1alpha2 v1beta1 v1"),
    ("storage.k8s.io/", "v1beta1 v1 v1alpha1"),
    ("storagemigration.k8s.io/", "3:v1alpha1 4:v1beta1"),
    ("apiextensions.k8s.io/", "v1beta1 v1"),
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Capabilities {
    /// Such as `1.34` or `v1.30.1-gke.2`.
    pub kube_version: String,
    /// All that `APIVersions.Has` finds: `group/version`, and `group/version/Kind`.
    pub api_versions: Vec<String>,
}

pub(super) struct KubeVersion {
    /// As `.Version` gives it.
    pub full: String,
    /// Without a vendor's suffix.
    pub numbers: String,
}

const VERSION_METHODS: &[Function] = &[
    function("GitVersion", &[], |_, a| Ok(a[0].downcast::<Version>()?.record.fields[0].value.clone())),
    function("String", &[], |_, a| Ok(a[0].downcast::<Version>()?.numbers.as_str().into())),
];
const SET_METHODS: &[Function] = &[function("Has", &[Param::Str], |run, a| {
    let is_known = a[0].items().unwrap_or_default().iter().any(|known| known.str() == a[1].str());
    if !is_known {
        run.host.note_absent(&a[1].str().lossy());
    }
    Ok(is_known.into())
})];

/// The whole, its `KubeVersion` and its `APIVersions`.
const fn types([whole, version, set]: [&'static str; 3]) -> [Type; 3] {
    let set = Type::new(set, Kind::Slice).holding(Element::String).with_methods(SET_METHODS);
    [Type::new(whole, Kind::Ptr), Type::new(version, Kind::Struct).with_methods(VERSION_METHODS), set]
}

static HELM_3: [Type; 3] = types(["*chartutil.Capabilities", "chartutil.KubeVersion", "chartutil.VersionSet"]);
static HELM_4: [Type; 3] = types(["*common.Capabilities", "common.KubeVersion", "common.VersionSet"]);
static BUILD: Type = Type::new("version.BuildInfo", Kind::Struct);

struct Version {
    record: Record,
    numbers: String,
}

impl Object for Version {
    fn of(&self) -> &'static Type {
        self.record.of
    }

    fn fields(&self) -> Result<&[Field]> {
        self.record.fields()
    }

    fn text_in_action(&self) -> Option<String> {
        Some(self.numbers.clone())
    }
}

impl Capabilities {
    /// What `helm template` assumes when it is told nothing.
    pub fn assumed(dialect: Dialect) -> Self {
        let (kube_version, own_mark) = if dialect == Dialect::Helm3 { ("v1.34.0", "3:") } else { ("v1.36.0", "4:") };
        let in_group = |(group, versions): &(&'static str, &'static str)| {
            let (group, own) = (*group, versions.split(' ').map(move |version| version.trim_start_matches(own_mark)));
            own.filter(|version| version.starts_with('v')).map(move |version| format!("{group}{version}"))
        };
        Self { kube_version: kube_version.to_owned(), api_versions: BUILT_IN.iter().flat_map(in_group).collect() }
    }

    pub(super) fn kube_version(&self, dialect: Dialect) -> std::result::Result<KubeVersion, Diagnostic> {
        let text = self.kube_version.trim_start();
        let text = text.strip_prefix('v').unwrap_or(text);
        let dotted = &text[..text.find(|next: char| !next.is_ascii_digit() && next != '.').unwrap_or(text.len())];
        let numbers: Vec<String> =
            dotted.split('.').map_while(|number| number.parse::<u64>().ok()).map(|number| number.to_string()).collect();
        if numbers.len() < 2 || !dotted.starts_with(&numbers[0]) {
            let message = format!("`{}` is not a version of Kubernetes", self.kube_version);
            return Err(Diagnostic::error(Code::InvalidKubeVersion, Origin::NONE, message)
                .with_hint("write it as 1.34 or v1.34.2"));
        }
        let numbers = format!("v{}", numbers.join("."));
        Ok(KubeVersion { full: if dialect == Dialect::Helm3 { numbers.clone() } else { format!("v{text}") }, numbers })
    }

    pub(super) fn value(&self, dialect: Dialect) -> std::result::Result<Value, Diagnostic> {
        let [whole, version, set] = if dialect == Dialect::Helm3 { &HELM_3 } else { &HELM_4 };
        let KubeVersion { full, numbers } = self.kube_version(dialect)?;
        let mut fields = vec![Field::new("Version", full)];
        fields.extend((dialect == Dialect::Helm4).then(|| Field::new("normalizedVersion", numbers.as_str())));
        fields.extend(
            ["Major", "Minor"].into_iter().zip(numbers[1..].split('.')).map(|(name, number)| Field::new(name, number)),
        );
        let fields = vec![
            Field::new("KubeVersion", Value::object(Version { record: Record { of: version, fields }, numbers })),
            Field::new("APIVersions", set.list(self.api_versions.iter().map(String::as_str))),
            Field::new("HelmVersion", build(dialect)),
        ];
        Ok(Value::object(Record { of: whole, fields }))
    }
}

fn build(dialect: Dialect) -> Value {
    let (commit, go) = match dialect {
        Dialect::Helm3 => ("3d8990f0836691f0229297773f3524598f46bda6", "go1.25.1"),
        Dialect::Helm4 => ("06468084e85c244c712834933d25ea232a4c2093", "go1.26.3"),
    };
    let mut fields = vec![
        Field::new("Version", dialect.version()).keyed("version"),
        Field::new("GitCommit", commit).keyed("git_commit"),
        Field::new("GitTreeState", "clean").keyed("git_tree_state"),
        Field::new("GoVersion", go).keyed("go_version"),
    ];
    fields.extend(
        (dialect == Dialect::Helm4).then(|| Field::new("KubeClientVersion", "v1.36").keyed("kube_client_version")),
    );
    Value::object(Record { of: &BUILD, fields })
}
