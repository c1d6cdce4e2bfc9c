//! Names that HTTP, Windows or opgen's own documents have a use for.

/// Holds the policy in an OpenAPI document.
pub const OPENAPI_KEY: &str = "x-opgen";

/// Marks a `format` there that a record states, where opgen would have added the same.
pub const STATED_FORMAT: &str = "x-opgen-stated";

/// OpenAPI 3.2's `itemSchema`, as earlier versions write it.
pub const ITEM_SCHEMA: &str = "x-oai-itemSchema";

/// Windows has no file of these names.
pub const DEVICES: [&str; 24] = [
    "aux", "con", "nul", "prn", "com0", "com1", "com2", "com3", "com4", "com5", "com6", "com7",
    "com8", "com9", "lpt0", "lpt1", "lpt2", "lpt3", "lpt4", "lpt5", "lpt6", "lpt7", "lpt8", "lpt9",
];

/// Headers that frame a message, and so can't carry a value of the application's.
pub const FRAMING_HEADERS: [&str; 11] = [
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
