//! Bytes → text. encoding_rs and chardetng do all the deciding.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// The text, or `None` if the bytes are not valid in the encoding that comes with it. A byte order
/// mark settles that, and stays in UTF-8. What is not UTF-8 is in `stated`, or else in a guess.
pub fn decode<'a>(
    bytes: &'a [u8],
    stated: Option<&'static Encoding>,
) -> (Option<Cow<'a, str>>, &'static Encoding) {
    if let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
        return (Some(text), UTF_8);
    }
    let (text, encoding, malformed) = stated
        .unwrap_or_else(|| {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            detector.guess(None, Utf8Detection::Deny)
        })
        .decode(bytes);
    ((!malformed).then_some(text), encoding)
}
