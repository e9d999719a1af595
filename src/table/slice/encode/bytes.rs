//! A quick test for the bytes that a format must escape.

/// Whether any byte passes `test`. With no early exit the compiler vectorizes it.
#[inline]
pub fn any_byte(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(false, |found, &byte| found | test(byte))
}
