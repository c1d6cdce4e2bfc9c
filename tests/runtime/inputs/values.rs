//! Formats, patterns and long numbers in a schema mean what the standard says.

use super::{call, faults, record};
use crate::support::echo;

#[tokio::test]
async fn each_keyword_tells_a_good_value_from_a_bad_one() {
    let (even, odd) = ("9007199254740992", "9007199254740993");
    let cases = [
        (
            "{format: idn-hostname}",
            r#""münchen.de""#,
            r#""-a b""#,
            "is not a valid idn-hostname",
        ),
        (
            "{format: idn-email}",
            r#""δ@münchen.de""#,
            r#""nobody""#,
            "is not a valid idn-email",
        ),
        (
            "{format: iri}",
            r#""http://é.example/""#,
            r#""é""#,
            "is not a valid iri",
        ),
        (
            "{format: iri-reference}",
            r#""/é""#,
            r#""\\a b""#,
            "is not a valid iri-reference",
        ),
        (r"{pattern: '\bé'}", r#""aé""#, r#""é""#, "does not match"),
        (r"{pattern: '^\Bé'}", r#""é""#, r#""aé""#, "does not match"),
        (
            r"{pattern: '(?!x)a\b'}",
            r#""aé""#,
            r#""ab""#,
            "does not match",
        ),
        (
            r"{pattern: '^\w\d$'}",
            r#""a1""#,
            r#""é٣""#,
            "does not match",
        ),
        (
            r"{pattern: '^\s$'}",
            r#""\ufeff""#,
            r#""\u0085""#,
            "does not match",
        ),
        (r"{pattern: '^.$'}", r#""😀""#, r#""\r""#, "does not match"),
        (
            r"{pattern: '^(?!x)(a*|b?)*$'}",
            r#""aab""#,
            r#""abc""#,
            "does not match",
        ),
        (
            r"{pattern: '^(?:(a)|b)*\1$'}",
            r#""ab""#,
            r#""aba""#,
            "does not match",
        ),
        (
            r"{pattern: '^x.{2,9999999}$'}",
            r#""xab""#,
            r#""xa""#,
            "does not match",
        ),
        (r"{pattern: '^a$'}", r#""a""#, r#""a\n""#, "does not match"),
        (
            r"{patternProperties: {'\bé': string}}",
            r#"{"é":1}"#,
            r#"{"aé":1}"#,
            "is not of type",
        ),
        (
            "{const: 9007199254740992.0}",
            even,
            odd,
            "must be 9007199254740992",
        ),
        (
            "{const: 9007199254740992.0}",
            "9007199254740992.0",
            "9007199254740993.0",
            "must be",
        ),
        (
            "{const: 9007199254740993.0}",
            odd,
            even,
            "must be 9007199254740993",
        ),
        (
            "{enum: [[9007199254740992.0], 1]}",
            "[9007199254740992]",
            "[9007199254740993]",
            "must be one",
        ),
        (
            "{maximum: 9007199254740992.0}",
            even,
            "9.007199254740993e15",
            "is greater than",
        ),
        ("{minimum: 9007199254740993.0}", odd, even, "is less than"),
        (
            "{const: 1.234567e18}",
            "1234567000000000000",
            "1234567000000000001",
            "must be",
        ),
        (
            "{multipleOf: 2}",
            even,
            "9007199254740993.0",
            "is not a multiple",
        ),
        (
            "{uniqueItems: true}",
            "[9007199254740992.0,9007199254740993.0]",
            "[1,1.0]",
            "has non-unique",
        ),
        ("integer", "1e18", "1e30", "is beyond the range"),
    ];
    let records = (cases.iter().enumerate()).map(|(at, it)| record(&format!("case{at}"), it.0));
    let server = echo(&records.collect::<String>()).await;
    for (at, (schema, good, bad, says)) in cases.into_iter().enumerate() {
        let id = format!("case{at}");
        assert_eq!(call(&server, &id, good).await.err(), None, "{schema}");
        let found = faults(call(&server, &id, bad).await);
        assert!(
            found[0].starts_with("/it") && found[0].contains(says),
            "{schema}: {found:?}"
        );
    }
}
