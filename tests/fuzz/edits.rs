//! Mutations of bytes and of text.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Replaces `cut` bytes with `times` copies of `patch`.
#[derive(Clone, Debug)]
pub struct Edit {
    at: Index,
    cut: usize,
    patch: Vec<u8>,
    times: usize,
}

/// Keeps the length, mostly, so that what follows is still decoded.
pub fn of_bytes() -> impl Strategy<Value = Vec<Edit>> {
    let float = select(vec![f32::NAN, f32::INFINITY, f32::MAX, -1e9, 0.0]);
    let huge_varint = (1..10usize).prop_map(|length| [vec![0xff; length], vec![1]].concat());
    let change = prop_oneof![
        3 => (0..40u8).prop_map(|byte| (1, vec![byte])),
        2 => any::<u8>().prop_map(|byte| (1, vec![byte])),
        2 => float.prop_map(|float| (4, float.to_le_bytes().into())),
        2 => huge_varint.prop_map(|varint| (1, varint)),
        1 => (0..50usize, vec(any::<u8>(), 0..4)),
    ];
    let edit = |(at, (cut, patch))| Edit { at, cut, patch, times: 1 };
    vec((any::<Index>(), change).prop_map(edit), 1..3)
}

pub fn of_text() -> impl Strategy<Value = Vec<Edit>> {
    let words = "( ) [ ] { } {a= \" ' , ; . = # \\ \n \r \0 \u{feff} İ 🙂 0 7 - nan inf 1e99 0x7f \
                 99999999999999999999 red blue on( holding(red), [[objects]]\n";
    let word = select(words.split(' ').chain([" ", ""]).collect::<Vec<_>>());
    let times = prop_oneof![9 => Just(1), 1 => select(vec![20, 20_000])];
    let edit =
        |(at, cut, word, times): (_, _, &str, _)| Edit { at, cut, patch: word.into(), times };
    vec((any::<Index>(), select(vec![0, 0, 1, 2, 9]), word, times).prop_map(edit), 1..3)
}

pub fn edited(sample: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for Edit { at, cut, patch, times } in edits {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + cut), patch.repeat(*times));
    }
    bytes
}

pub fn edited_text(sample: &str, edits: &[Edit]) -> String {
    String::from_utf8_lossy(&edited(sample.as_bytes(), edits)).into()
}
