//! Enums whose values are the words that records use. The first is the default.

macro_rules! words {
    ($name:ident { $first:ident = $its_word:literal, $($variant:ident = $word:literal),+ }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        pub enum $name {
            #[default]
            #[serde(rename = $its_word)]
            $first,
            $(#[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub const WORDS: &[(&str, Self)] = &[($its_word, Self::$first), $(($word, Self::$variant)),+];

            pub fn word(self) -> &'static str {
                match self {
                    Self::$first => $its_word,
                    $(Self::$variant => $word),+
                }
            }
        }
    };
}
pub(super) use words;
