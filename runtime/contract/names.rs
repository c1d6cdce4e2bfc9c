//! The names that the compiler's documents and the runtime must spell alike.

/// The key of the built-in definition of a file.
pub const ARTIFACT: &str = "ops.Artifact";
/// The built-in operation that makes tokens for an agent's programs.
pub const CODE_MODE_TOKEN: &str = "ops.codeMode.token";
/// The built-in operation whose task is a whole plan.
pub const APPLY_PLAN: &str = "ops.plans.apply";
/// The path of an upload, and that of a download.
pub const ARTIFACT_ROUTES: [&str; 2] = ["/_ops/artifacts", "/_ops/artifacts/{id}"];
/// Those two routes as operations, for OpenAPI and the policy. They have no descriptor.
pub const UPLOAD: &str = "ops.artifacts.upload";
pub const DOWNLOAD: &str = "ops.artifacts.download";
/// The tool argument that holds a call's idempotency key.
pub const KEY_ARGUMENT: &str = "idempotencyKey";
/// Where a tool's `_meta` holds its policy.
pub const POLICY_KEY: &str = "dev.opgen/policy";
/// Holds there the output's schema of a gateway's tool, since a client would refuse a success that misses it.
pub const OUTPUT_KEY: &str = "dev.opgen/outputSchema";
/// How the variable with a gateway's own credential ends.
pub const UPSTREAM_TOKEN: &str = "UPSTREAM_TOKEN";
/// How many tools some hosts take.
pub const MOST_TOOLS: usize = 40;

/// Whoever lacks this scope is an outsider, for whom no internal operation exists.
pub const INTERNAL_SCOPE: &str = "ops:internal";

/// By default, a person who holds it reviews the calls of others.
pub const APPROVE_SCOPE: &str = "ops:approve";

/// By default, a person who holds it reviews the calls that an agent makes in that person's name.
pub const APPROVE_OWN_SCOPE: &str = "ops:approve:own";

/// Where a service with OAuth names its issuer, as RFC 9728 says.
pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

/// The path of the console's page.
pub const CONSOLE: &str = "/_ops/console";
