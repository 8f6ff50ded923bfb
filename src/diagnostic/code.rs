//! The kinds of problem. Their names are stable: reports carry them, and users' scripts match them.

macro_rules! codes {
    ($($(#[$attribute:meta])* $variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
        pub(crate) enum Code {
            $($(#[$attribute])* $variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    AlreadyThere = "already-there",
    AmbiguousOverlay = "ambiguous-overlay",
    AmbiguousSelector = "ambiguous-selector",
    AssumedScope = "assumed-scope",
    BaseConfiguration = "base-configuration",
    BaseFailed = "base-failed",
    BlockedOverride = "blocked-override",
    BroadAccess = "broad-access",
    CannotDefer = "cannot-defer",
    CannotListen = "cannot-listen",
    CannotWatch = "cannot-watch",
    ChangedKey = "changed-key",
    ChartChanged = "chart-changed",
    ChartClock = "chart-clock",
    ChartKubeVersion = "chart-kube-version",
    ChartLookup = "chart-lookup",
    ChartOutput = "chart-output",
    ChartRefused = "chart-refused",
    ChartSyntax = "chart-syntax",
    ChartTemplate = "chart-template",
    ChartValues = "chart-values",
    ClusterDenied = "cluster-denied",
    ClusterFailed = "cluster-failed",
    ClusterUnreachable = "cluster-unreachable",
    ComputedFailed = "computed-failed",
    DeferredWorkload = "deferred-workload",
    DigestMismatch = "digest-mismatch",
    DirtySource = "dirty-source",
    DivergedBranch = "diverged-branch",
    DroppedHook = "dropped-hook",
    DuplicateKey = "duplicate-key",
    DuplicateResource = "duplicate-resource",
    EarlyHook = "early-hook",
    EmptyFile = "empty-file",
    EmptyOutput = "empty-output",
    #[cfg_attr(feature = "cluster", allow(dead_code))]
    FeatureMissing = "feature-missing",
    FetchDenied = "fetch-denied",
    FetchFailed = "fetch-failed",
    ForeignFile = "foreign-file",
    GeneratorLoop = "generator-loop",
    GitFailed = "git-failed",
    GitSource = "git-source",
    HandoverNeeded = "handover-needed",
    HeldBack = "held-back",
    HelmFailed = "helm-failed",
    HelmMissing = "helm-missing",
    HelmTimeout = "helm-timeout",
    HelmVersion = "helm-version",
    IgnoredByKustomize = "ignored-by-kustomize",
    IgnoredOutput = "ignored-output",
    IgnoredSnapshot = "ignored-snapshot",
    InlineSecret = "inline-secret",
    Internal = "internal",
    InvalidAddress = "invalid-address",
    InvalidAnnotation = "invalid-annotation",
    InvalidArgument = "invalid-argument",
    InvalidBranch = "invalid-branch",
    InvalidChart = "invalid-chart",
    InvalidDownload = "invalid-download",
    InvalidEncoding = "invalid-encoding",
    InvalidKey = "invalid-key",
    InvalidKubeVersion = "invalid-kube-version",
    InvalidKustomization = "invalid-kustomization",
    InvalidLock = "invalid-lock",
    InvalidLogin = "invalid-login",
    InvalidOverlay = "invalid-overlay",
    InvalidOverlayLabel = "invalid-overlay-label",
    InvalidPackage = "invalid-package",
    InvalidParameter = "invalid-parameter",
    InvalidPath = "invalid-path",
    InvalidPolicy = "invalid-policy",
    InvalidProject = "invalid-project",
    InvalidReleaseName = "invalid-release-name",
    InvalidRequest = "invalid-request",
    InvalidResource = "invalid-resource",
    InvalidRuntime = "invalid-runtime",
    InvalidSchema = "invalid-schema",
    InvalidSecret = "invalid-secret",
    InvalidSelector = "invalid-selector",
    InvalidSops = "invalid-sops",
    InvalidValue = "invalid-value",
    InvalidValues = "invalid-values",
    InvalidVersion = "invalid-version",
    InvalidYaml = "invalid-yaml",
    KustomizeConflict = "kustomize-conflict",
    KustomizeCycle = "kustomize-cycle",
    KustomizePlugin = "kustomize-plugin",
    KustomizeUnsupported = "kustomize-unsupported",
    LeaseLost = "lease-lost",
    Limit = "limit",
    LocalConfig = "local-config",
    MadeUpName = "made-up-name",
    MisplacedDocument = "misplaced-document",
    MisplacedNode = "misplaced-node",
    MissingDependency = "missing-dependency",
    MissingField = "missing-field",
    MissingFile = "missing-file",
    MissingModule = "missing-module",
    MissingParam = "missing-param",
    MissingRequired = "missing-required",
    NoBundle = "no-bundle",
    NoCluster = "no-cluster",
    NoContext = "no-context",
    NoHistory = "no-history",
    NoIdentity = "no-identity",
    NoMatch = "no-match",
    NoNamespace = "no-namespace",
    NoProject = "no-project",
    NoRandomness = "no-randomness",
    NoRepository = "no-repository",
    NoSchema = "no-schema",
    NoSignals = "no-signals",
    NoThreads = "no-threads",
    NoValue = "no-value",
    NotAResource = "not-a-resource",
    NotAnOverlay = "not-an-overlay",
    NotExtendable = "not-extendable",
    NotJson = "not-json",
    NotPublished = "not-published",
    Offline = "offline",
    OutdatedIndex = "outdated-index",
    OutsideProject = "outside-project",
    OverlayAssertion = "overlay-assertion",
    OverlayMismatch = "overlay-mismatch",
    OverlayResult = "overlay-result",
    PartialDump = "partial-dump",
    RemovedApi = "removed-api",
    RiskyRemoval = "risky-removal",
    RuntimeOnlyValue = "runtime-only-value",
    SchemaReference = "schema-reference",
    SelectorCycle = "selector-cycle",
    StaleDependency = "stale-dependency",
    StaleSource = "stale-source",
    StrayFile = "stray-file",
    StraySnapshotFile = "stray-snapshot-file",
    SymlinkRefused = "symlink-refused",
    TemplateFailed = "template-failed",
    TemplateInValues = "template-in-values",
    TemplateLimit = "template-limit",
    TemplateSyntax = "template-syntax",
    TextNotPrinted = "text-not-printed",
    TokenTransformed = "token-transformed",
    TokenUnused = "token-unused",
    TransformFailed = "transform-failed",
    UndecryptedSops = "undecrypted-sops",
    UndefinedName = "undefined-name",
    UnknownAnnotation = "unknown-annotation",
    UnknownComment = "unknown-comment",
    UnknownField = "unknown-field",
    UnknownFormat = "unknown-format",
    UnknownHook = "unknown-hook",
    UnknownKey = "unknown-key",
    UnknownKind = "unknown-kind",
    UnknownName = "unknown-name",
    UnknownParameter = "unknown-parameter",
    UnknownRevision = "unknown-revision",
    UnknownSnapshotVersion = "unknown-snapshot-version",
    UnknownValue = "unknown-value",
    UnmatchedPatch = "unmatched-patch",
    UnpinnedChart = "unpinned-chart",
    Unprotected = "unprotected",
    UnreadableFile = "unreadable-file",
    UnrecordedSource = "unrecorded-source",
    UnseenCrd = "unseen-crd",
    UnsettledSelectors = "unsettled-selectors",
    UnstableChart = "unstable-chart",
    UnusableOutput = "unusable-output",
    UnusableSnapshot = "unusable-snapshot",
    UnusedFile = "unused-file",
    UnusedKey = "unused-key",
    UnusedLibraryValues = "unused-library-values",
    UnusedOverlay = "unused-overlay",
    UnusedParam = "unused-param",
    UnusedPattern = "unused-pattern",
    UnusedPolicy = "unused-policy",
    UnusedSource = "unused-source",
    UnusedValues = "unused-values",
    UnwritableFile = "unwritable-file",
    Usage = "usage",
    ValuesSchema = "values-schema",
    VcfPatch = "vcf-patch",
    WaitingForOverlay = "waiting-for-overlay",
    WaitingForValues = "waiting-for-values",
    WrongType = "wrong-type",
    WrongValueType = "wrong-value-type",
    YamlAlias = "yaml-alias",
    YamlLimit = "yaml-limit",
    YamlMerge = "yaml-merge",
    YamlStrict = "yaml-strict",
    YamlSyntax = "yaml-syntax",
    YamlTag = "yaml-tag",
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Code;

    #[test]
    fn the_troubleshooting_page_lists_each_code_once_and_no_other() {
        let rows = include_str!("../../docs/troubleshooting.md").split("| Code | Cause |").skip(1).flat_map(str::lines);
        let mut documented = BTreeSet::new();
        for cell in rows.filter_map(|row| row.strip_prefix("| ")?.split('|').next()) {
            for name in cell.split(',').map(|name| name.trim().trim_matches('`')) {
                assert!(documented.insert(name), "`{name}` is listed twice");
            }
        }
        let known: BTreeSet<_> = Code::ALL.iter().map(|code| code.name()).collect();
        assert_eq!(known.len(), Code::ALL.len(), "two codes share a name");
        let differing: Vec<_> = known.symmetric_difference(&documented).collect();
        assert!(differing.is_empty(), "only in the enum or only in the page: {differing:?}");
    }
}
