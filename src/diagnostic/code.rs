//! The kinds of finding. Their names are public: scripts match them and `allow` lists them.

use super::Severity;

/// A page for each code, under a heading with its name.
const EXPLANATIONS: &str = include_str!("explanations.md");

macro_rules! codes {
    ($($severity:ident $code:ident $name:literal)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Code {
            $($code),+
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name),+
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$code => Severity::$severity),+
                }
            }
        }
    };
}

codes! {
    Error InvalidEncoding "invalid-encoding"
    Error InvalidSyntax "invalid-syntax"
    Error LimitExceeded "limit-exceeded"
    Error DuplicateKey "duplicate-key"
    Error YamlTrap "yaml-trap"
    Error UnknownKey "unknown-key"
    Error MissingKey "missing-key"
    Error MissingPolicy "missing-policy"
    Error WrongType "wrong-type"
    Error UnknownValue "unknown-value"
    Error InvalidValue "invalid-value"
    Error InvalidName "invalid-name"
    Error ReservedName "reserved-name"
    Error InvalidFolder "invalid-folder"
    Error VersionMismatch "version-mismatch"
    Error UnknownKeyword "unknown-keyword"
    Error ForeignKeyword "foreign-keyword"
    Error UnknownType "unknown-type"
    Error UnknownError "unknown-error"
    Error UnknownTrait "unknown-trait"
    Error UnknownOperation "unknown-operation"
    Error TraitConflict "trait-conflict"
    Error UnsupportedReference "unsupported-reference"
    Error ReferenceCycle "reference-cycle"
    Error InvalidSchema "invalid-schema"
    Error InvalidPattern "invalid-pattern"
    Error EmptySchema "empty-schema"
    Error UndeclaredRequired "undeclared-required"
    Error InvalidDefault "invalid-default"
    Error InvalidExample "invalid-example"
    Error InputNotObject "input-not-object"
    Error DuplicateId "duplicate-id"
    Error DuplicateDefinition "duplicate-definition"
    Error DuplicateRoute "duplicate-route"
    Error DuplicateTool "duplicate-tool"
    Error DuplicateCommand "duplicate-command"
    Error InvalidPath "invalid-path"
    Error PathParameter "path-parameter"
    Error UnknownField "unknown-field"
    Error InvalidBinding "invalid-binding"
    Error Contradiction "contradiction"
    Error InvalidRule "invalid-rule"
    Warning DeadRule "dead-rule"
    Warning UnguardedRule "unguarded-rule"
    Warning MissingDescription "missing-description"
    Warning NoCliFallback "no-cli-fallback"
    Warning ToolSchemaUnportable "tool-schema-unportable"
    Warning LargeCatalog "large-catalog"
    Warning UnkeyedMutation "unkeyed-mutation"
    Warning PatchDefault "patch-default"
    Warning UnquotedValue "unquoted-value"
    Warning UnusedDefinition "unused-definition"
    Warning ValueFallback "value-fallback"
    Warning StageWithoutExample "stage-without-example"
    Warning OpenApi30Lossy "openapi-30-lossy"
}

impl Code {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }

    /// The page that `opgen explain` prints. Has no line end after it.
    pub fn explanation(self) -> &'static str {
        let mut pages = EXPLANATIONS.trim_start_matches("# ").split("\n# ");
        let page = pages.find_map(|page| {
            let (heading, text) = page.split_once('\n')?;
            (heading.trim() == self.name()).then_some(text.trim())
        });
        page.unwrap_or_default()
    }
}
