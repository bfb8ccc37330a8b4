//! The cassette digest: a second chain, over what each model, tool and clock call was asked and answered.

use std::borrow::Cow;

use crate::{
    canonical::{ObjectWriter, Value},
    digest::Digest,
};

pub fn digest(events: Value<'_>) -> Digest {
    let mut ordered: Vec<_> =
        events.elements().map(|event| (event.get("seq").number().unwrap_or(0.0), event)).collect();
    ordered.sort_by(|a, b| a.0.total_cmp(&b.0));

    let (mut digest, mut entry) = (None, Vec::with_capacity(4096));
    for (_, event) in ordered {
        let kind = event.get("type");
        entry.clear();
        if kind.is("llm") {
            write_call(event, "llm", event.get("model").get("model_id"), ["request", "response"], &mut entry);
        } else if kind.is("tool") {
            write_call(event, "tool", event.get("tool_name"), ["input", "output"], &mut entry);
        } else if kind.is("env") {
            event.write_members(&mut entry, |name| name.is("key") || name.is("kind") || name.is("output"));
        } else {
            continue;
        }
        digest = Some(Digest::link(digest, &entry));
    }
    digest.unwrap_or_else(|| Digest::of(""))
}

/// Writes `C({key, kind, output})`. An error wins over an answer, and an absent answer leaves `output` out.
fn write_call(event: Value<'_>, kind: &str, label: Value<'_>, [asked, answered]: [&str; 2], out: &mut Vec<u8>) {
    write_projected(event.get(asked), event.get("key_projection"), out);
    let label = label.text().unwrap_or_else(|| if label.is_given() { label.to_string().into() } else { "".into() });
    let key = Digest::of_parts(&[kind.as_bytes(), b":", label.as_bytes(), b":", out]);

    out.clear();
    for part in [br#"{"key":""#.as_slice(), &key.hex(), br#"","kind":""#, kind.as_bytes(), b"\""] {
        out.extend_from_slice(part);
    }
    let (error, answer) = (event.get("error"), event.get(answered));
    if error.is_truthy() {
        out.extend_from_slice(br#","output":{"error":"#);
        error.write(out);
        out.push(b'}');
    } else if answer.exists() {
        out.extend_from_slice(br#","output":"#);
        answer.write(out);
    }
    out.push(b'}');
}

/// A projection leaves volatile members out of a call's key. It applies to objects only, not to arrays.
fn write_projected(value: Value<'_>, projection: Value<'_>, out: &mut Vec<u8>) {
    if !projection.is_object() || !value.is_object() {
        return value.write(out);
    }
    let paths = |name| projection.get(name).elements().filter_map(Value::text).collect::<Vec<Cow<'_, str>>>();
    let (keep, drop) = (paths("keep"), paths("drop"));
    let (keep, drop) = (steps(keep.iter().map(AsRef::as_ref)), steps(drop.iter().map(AsRef::as_ref)));
    write_without(value, &drop, &|name| keep.is_empty() || !starting_with(&keep, name).is_empty(), out);
}

fn write_without(value: Value<'_>, drop: &[Step<'_>], is_kept: &dyn Fn(&str) -> bool, out: &mut Vec<u8>) {
    if value.is_array() {
        out.push(b'[');
        for (index, element) in value.elements().enumerate() {
            out.extend((index > 0).then_some(b','));
            write_without(element, drop, is_kept, out);
        }
        return out.push(b']');
    }
    if !value.is_object() {
        return value.write(out);
    }
    let mut object = ObjectWriter::open(out);
    for (name, member) in value.members() {
        let text = name.text().unwrap_or_default();
        let paths = starting_with(drop, &text);
        // A path that ends here has no rest, and sorts first.
        if is_kept(&text) && !matches!(paths.first(), Some((_, None))) {
            write_without(member, &steps(paths.iter().filter_map(|(_, rest)| *rest)), &|_| true, object.member(name));
        }
    }
    object.close();
}

/// A dotted path's first name, and the rest if there is one.
type Step<'a> = (&'a str, Option<&'a str>);

/// Sorted, so that many paths over many members stay cheap.
fn steps<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<Step<'a>> {
    let split = |path: &'a str| path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let mut steps: Vec<_> = paths.map(split).collect();
    steps.sort_unstable();
    steps
}

fn starting_with<'s, 'a>(steps: &'s [Step<'a>], name: &str) -> &'s [Step<'a>] {
    &steps[steps.partition_point(|step| step.0 < name)..steps.partition_point(|step| step.0 <= name)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canonical::Json;

    fn projected(value: &str, projection: &str) -> String {
        let (value, projection) = (Json::parse(value.as_bytes()).unwrap(), Json::parse(projection.as_bytes()).unwrap());
        let mut out = Vec::new();
        write_projected(value.root(), projection.root(), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn keep_takes_whole_top_level_members_and_drop_walks_through_arrays() {
        let value = r#"{"c":1,"b":{"x":1,"y":2},"a":[{"t":1,"u":2},[{"t":3}],7]}"#;
        assert_eq!(projected(value, r#"{"keep":["b.x"]}"#), r#"{"b":{"x":1,"y":2}}"#);
        assert_eq!(projected(value, r#"{"drop":["a.t","b","b.x","c.d","z"]}"#), r#"{"a":[{"u":2},[{}],7],"c":1}"#);
        assert_eq!(projected(value, r#"{"keep":["b"],"drop":["b.y"]}"#), r#"{"b":{"x":1}}"#);
        assert_eq!(projected(r#"[{"t":1}]"#, r#"{"drop":["t"]}"#), r#"[{"t":1}]"#);
    }
}
