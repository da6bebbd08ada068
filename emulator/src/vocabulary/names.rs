//! Enumerations that users spell out, on the command line and in files.

/// Defines an enumeration with one spelling for `Display`, `FromStr` and serde.
macro_rules! named_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident ($noun:literal) { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name { $($(#[$doc])* #[serde(rename = $text)] $variant,)* }

        impl $name {
            /// Every value, in order.
            #[allow(dead_code, reason = "not every enumeration is listed")]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling on the command line and in files.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text {
                    $($text => Ok(Self::$variant),)*
                    _ => Err(format!(
                        "unknown {} `{text}`; expected one of {}", $noun, [$($text),*].join(", ")
                    )),
                }
            }
        }
    };
}

pub(crate) use named_enum;
