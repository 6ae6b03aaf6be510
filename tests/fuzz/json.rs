//! Mutations that leave JSON well formed.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;

/// Stands for nesting that is too deep for a `Value` to hold.
const DEEP: &str = "\"deep\"";

#[derive(Clone, Debug)]
enum Change {
    Become(&'static str),
    /// Takes the value of another node of its kind.
    Copy(Index),
    Shorten(Index),
    Repeat(Index),
}

/// A kind of node is drawn first, so that rare fields are hit as often as long lists.
#[derive(Clone, Debug)]
pub struct Mutation {
    kind: Index,
    node: Index,
    change: Change,
}

pub fn mutations() -> impl Strategy<Value = Vec<Mutation>> {
    let numbers = "0 1 2 3 5 9 100 -1 0.5 1e-45 3e38 -3e38 1e300 4294967295 18446744073709551615";
    let change = prop_oneof![
        5 => select(numbers.split(' ').collect::<Vec<_>>()).prop_map(Change::Become),
        1 => select(vec!["null", "[]", "{}", "\"\"", "\"../<é>\"", DEEP]).prop_map(Change::Become),
        2 => any::<Index>().prop_map(Change::Copy),
        1 => any::<Index>().prop_map(Change::Shorten),
        1 => any::<Index>().prop_map(Change::Repeat),
    ];
    let mutation = |(kind, node, change)| Mutation { kind, node, change };
    vec((any::<Index>(), any::<Index>(), change).prop_map(mutation), 1..3)
}

pub fn mutated(sample: &[u8], mutations: &[Mutation]) -> Vec<u8> {
    let mut root: Value = serde_json::from_slice(sample).unwrap();
    for Mutation { kind, node, change } in mutations {
        let mut kinds = BTreeMap::new();
        gather(&root, String::new(), &mut kinds);
        let suits = |pointers: &&Vec<String>| match (change, root.pointer(&pointers[0]).unwrap()) {
            (Change::Become(text), value) => text.parse::<f64>().is_err() || value.is_number(),
            (Change::Copy(_), _) => pointers.len() > 1,
            (_, value) => value.is_array(),
        };
        let suited: Vec<_> = kinds.values().filter(suits).collect();
        if suited.is_empty() {
            continue;
        }
        let pointers = kind.get(&suited);
        let new = match (change, root.pointer(node.get(pointers).as_str()).unwrap()) {
            (Change::Become(text), _) => serde_json::from_str(text).unwrap(),
            (Change::Copy(other), _) => root.pointer(other.get(pointers).as_str()).unwrap().clone(),
            (Change::Shorten(to), Value::Array(list)) if !list.is_empty() => {
                list[..to.index(list.len())].into()
            }
            (Change::Repeat(from), Value::Array(list)) if !list.is_empty() => {
                [list, &list[from.index(list.len())..]].concat().into()
            }
            (_, old) => old.clone(),
        };
        *root.pointer_mut(node.get(pointers).as_str()).unwrap() = new;
    }
    root.to_string().replace(DEEP, &("[".repeat(100_000) + &"]".repeat(100_000))).into()
}

/// Nodes are of one kind if their pointers differ only in digits.
fn gather(value: &Value, pointer: String, kinds: &mut BTreeMap<String, Vec<String>>) {
    let list = value.as_array().into_iter().flatten().enumerate();
    let fields = value.as_object().into_iter().flatten().map(|(key, it)| (key.clone(), it));
    for (key, child) in list.map(|(index, it)| (index.to_string(), it)).chain(fields) {
        gather(child, format!("{pointer}/{key}"), kinds);
    }
    kinds.entry(pointer.replace(char::is_numeric, "")).or_default().push(pointer);
}
