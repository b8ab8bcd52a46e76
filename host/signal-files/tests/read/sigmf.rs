//! SigMF pairs and archives.

use crate::support::*;
use serde_json::{Value, json};
use signal_files::Number::{self, *};
use signal_files::{Axis, Heading, Tuning, Writer};

const TYPES: [(&str, Number); 14] = [
    ("u8", U8),
    ("i8", I8),
    ("u16_le", U16),
    ("u16_be", U16),
    ("i16_le", I16),
    ("i16_be", I16),
    ("u32_le", U32),
    ("u32_be", U32),
    ("i32_le", I32),
    ("i32_be", I32),
    ("f32_le", F32),
    ("f32_be", F32),
    ("f64_le", F64),
    ("f64_be", F64),
];

/// Names get the prefix `core:`. The datatype is `ri8` unless `global` has another.
fn metadata(global: Value, captures: Value) -> String {
    let core = |object: &Value| -> Value {
        let fields = object.as_object().unwrap().iter();
        fields.map(|(name, value)| (format!("core:{name}"), value.clone())).collect()
    };
    let mut global = core(&global);
    global.as_object_mut().unwrap().entry("core:datatype").or_insert("ri8".into());
    let captures: Vec<Value> = captures.as_array().unwrap().iter().map(core).collect();
    json!({"global": global, "captures": captures, "annotations": []}).to_string()
}

/// Its data are the bytes 0 to 5.
fn pair(global: Value, captures: Value) -> Folder {
    Folder::with("a.sigmf-meta", metadata(global, captures)).and("a.sigmf-data", [0, 1, 2, 3, 4, 5])
}

fn bytes_of(folder: &Folder, arguments: &str) -> Vec<u8> {
    folder.read(arguments).1.iter().map(|value| (value * 128.0) as u8).collect()
}

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &(path, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, path, bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn seeded_recordings_of_every_datatype_keep_their_values_and_survive_damage() {
    for (case, mut rng) in seeded(28 * 10).enumerate() {
        let ((code, number), (prefix, parts)) =
            (TYPES[case % 14], [("r", 1), ("c", 2)][case / 14 % 2]);
        let (channels, trailing) = (rng.usize(1..4), rng.usize(..5));
        let (mut data, mut captures, mut values) = (vec![], vec![], Vec::<Vec<f64>>::new());
        let mut start = 0;
        for _ in 0..rng.usize(1..4) {
            let (header, len) = (rng.usize(..5), rng.usize(1..20));
            let (bytes, unscaled) =
                numbers(&mut rng, number, code.ends_with("be"), len * channels * parts);
            captures.push(json!({"sample_start": start, "header_bytes": header, "frequency": 1e8}));
            data.extend([vec![9; header], bytes].concat());
            values.push(scaled(number, &unscaled));
            start += len;
        }
        data.extend(vec![9; trailing]);
        let global = json!({
            "datatype": format!("{prefix}{code}"), "num_channels": channels, "sample_rate": 2_048_000,
            "trailing_bytes": trailing, "dataset": "b.dat",
        });
        let meta = metadata(global, captures.into());
        let packed = archive(&[("in/b.dat", &data), ("in/a.sigmf-meta", meta.as_bytes())]);
        let folder = Folder::with("a.sigmf-meta", meta).and("b.dat", data).and("a.sigmf", packed);
        for name in ["a.sigmf-meta", "a.sigmf"] {
            let (about, actual) = folder.read(name);
            assert_eq!(
                (about.rate, about.center, about.shape[0]),
                (Some(2.048e6), Some(1e8), start)
            );
            assert_eq!(actual, values.concat());
            let capture = rng.usize(..values.len());
            assert_eq!(folder.read(&format!("{name} --capture {capture}")).1, values[capture]);
            check_stretch(&mut rng, &folder, name, channels, &actual);
            check_damage(&mut rng, &folder, name);
        }
    }
}

#[test]
fn a_pair_goes_by_either_file_or_its_stem() {
    let meta = format!("\u{feff}{}", metadata(json!({"datatype": "cu8_le"}), json!([])));
    let folder = Folder::with("a.1.sigmf-meta", &meta).and("a.1.sigmf-data", [128, 192]);
    let folder = folder
        .and("B.SIGMF-META", &meta)
        .and("B.SIGMF-DATA", [128, 192])
        .and("c.sigmf-data", [1, 2]);
    for name in ["a.1.sigmf-meta", "a.1.sigmf-data", "a.1", "B.SIGMF-DATA"] {
        let (about, values) = folder.read(name);
        assert_eq!((about.rate, about.center, values), (None, None, vec![0.0, 0.5]));
    }
    folder.refuse("c.sigmf-data", "c.sigmf-meta, or --format");
    assert_eq!(bytes_of(&folder, "c.sigmf-data --format cs8"), [1, 2]);
}

#[test]
fn captures_that_are_not_one_signal_need_a_choice() {
    let retuned =
        json!([{"sample_start": 0, "frequency": 1e6}, {"sample_start": 4.0, "frequency": 2e6}]);
    let folder = pair(json!({}), retuned);
    folder.refuse(
        "a",
        "--capture:\n  0: from sample 0, at 1000000 Hz\n  1: from sample 4, at 2000000 Hz",
    );
    folder.refuse("a --capture 2", "from 0 to 1");
    assert_eq!(bytes_of(&folder, "a --capture 1"), [4, 5]);
    assert_eq!(folder.read("a --capture 1").0.center, Some(2e6));
    pair(json!({}), json!([{"sample_start": 0, "frequency": 1e6}, {"sample_start": 4}]))
        .refuse("a", "retunes");
    let indexed = |second: u64| {
        let captures = json!([{"sample_start": 0, "global_index": 50}, {"sample_start": 4, "global_index": second}]);
        pair(json!({}), captures)
    };
    indexed(60).refuse("a", "samples were lost");
    assert_eq!(bytes_of(&indexed(54), "a"), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_pause_between_captures_is_refused() {
    let second_at = |time: &str| {
        let at =
            |start, time| json!({"sample_start": start, "datetime": format!("2024-01-31T{time}")});
        pair(json!({"sample_rate": 2}), json!([at(0, "12:00:00.5Z"), at(4, time)]))
    };
    for time in ["12:00:02.55Z", "13:00:02.5+01:00", "12:00:00.5Z"] {
        assert_eq!(bytes_of(&second_at(time), "a"), [0, 1, 2, 3, 4, 5]);
    }
    let paused = second_at("12:00:03.5Z");
    paused.refuse("a", "capture 1 starts 3 s after capture 0, and there are samples for only 2 s");
    assert_eq!(bytes_of(&paused, "a --capture 1"), [4, 5]);
    assert_eq!(bytes_of(&paused, "a --ignore-times"), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_dataset_that_is_not_bare_samples_is_refused() {
    for (data, message) in [(&b"fLaC\0\0"[..], "FLAC"), (b"RIFF\0\0\0\0WAVE", "a wav header")] {
        pair(json!({}), json!([])).and("a.sigmf-data", data).refuse("a", message);
    }
}

#[test]
fn starts_count_from_the_offset_or_from_the_file() {
    for first in [0, 1000] {
        let folder = pair(
            json!({"offset": 1000}),
            json!([{"sample_start": first}, {"sample_start": first + 2}]),
        );
        assert_eq!(bytes_of(&folder, "a --capture 1"), [2, 3, 4, 5]);
    }
    let late = pair(json!({}), json!([{"sample_start": 4}]));
    assert_eq!(bytes_of(&late, "a"), [4, 5]);
    assert_note(&late.read("a").0, "4 samples before its first capture");
}

#[test]
fn metadata_that_is_refused() {
    for (global, message) in [
        (json!({"datatype": "cf32"}), "change it to cf32_le"),
        (json!({"datatype": "cs8"}), "does not define"),
        (json!({"num_channels": 0}), "from 1 to 65535"),
        (json!({"num_channels": 1.5}), "not a whole number"),
        (json!({"sample_rate": 0}), "make it positive"),
        (json!({"trailing_bytes": 7}), "cut short"),
        (json!({"metadata_only": true}), "metadata only"),
        (json!({"extensions": [{"name": "x\u{1b}", "optional": false}]}), r#"extension "x\u{1b}""#),
        (json!({"dataset": "../a.sigmf-data"}), "in its own folder"),
        (json!({"dataset": "/a.sigmf-data"}), "in its own folder"),
        (json!({"dataset": "..\\a.sigmf-data"}), "in its own folder"),
        (json!({"dataset": "absent"}), "cannot open its data file"),
    ] {
        pair(global, json!([])).refuse("a", message);
    }
    for (captures, message) in [
        (json!([{"sample_start": 0}, {"sample_start": u64::MAX}]), "cut short"),
        (json!([{"sample_start": 0, "header_bytes": 7}]), "cut short"),
        (json!([{"sample_start": 2}, {"sample_start": 0}]), "out of order"),
    ] {
        pair(json!({}), captures).refuse("a", message);
    }
    let huge = Folder::with("a.sigmf-meta", []);
    std::fs::File::create(huge.path("a.sigmf-meta")).unwrap().set_len(65 << 20).unwrap();
    huge.refuse("a", "limit of 64 MiB");
}

#[cfg(unix)]
#[test]
fn a_link_may_not_lead_out_of_the_folder() {
    let folder = Folder::with("outside", [1]).and("in/inside", [2]);
    let link =
        |target: &str, name: &str| std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    link("../outside", "in/a.sigmf-data");
    link("../outside", "in/far");
    link("inside", "in/near");
    let naming = |dataset: &str| metadata(json!({"dataset": dataset}), json!([]));
    let folder = folder.and("in/a.sigmf-meta", metadata(json!({}), json!([])));
    let folder =
        folder.and("in/b.sigmf-meta", naming("far")).and("in/c.sigmf-meta", naming("near"));
    folder.refuse("in/a.sigmf-meta", "out of its folder");
    folder.refuse("in/b.sigmf-meta", "out of its folder");
    assert_eq!(bytes_of(&folder, "in/c.sigmf-meta"), [2]);
    assert_eq!(bytes_of(&folder, "in/a.sigmf-data"), [1]);
}

#[test]
fn an_archive_of_several_recordings_needs_a_choice() {
    let (meta, deep) = (metadata(json!({}), json!([])), "folder/".repeat(30));
    let (deep_meta, deep_data) = (format!("{deep}b.sigmf-meta"), format!("{deep}b.sigmf-data"));
    let members: [(&str, &[u8]); 5] = [
        ("a/._a.sigmf-meta", b"attributes"),
        ("a/a.sigmf-meta", meta.as_bytes()),
        ("a/a.sigmf-data", &[1, 2]),
        (&deep_meta, meta.as_bytes()),
        (&deep_data, &[3]),
    ];
    let (one, both) = (archive(&members[..3]), archive(&members));
    let folder =
        Folder::with("both.sigmf", both).and("one.sigmf", &one).and("cut.sigmf", &one[..2561]);
    assert_eq!(bytes_of(&folder, "one"), [1, 2]);
    assert_eq!(bytes_of(&folder, "both.sigmf --recording a/a"), [1, 2]);
    assert_eq!(bytes_of(&folder, "both.sigmf --recording b"), [3]);
    folder.refuse("both.sigmf", "2 recordings, so pick one with --recording:\n  \"a/a\"");
    folder.refuse("both.sigmf --recording c", "no recording \"c\"");
    folder.refuse("cut.sigmf", "cut short");
    for (second, message) in [
        (archive(&members[3..]), "2 recordings"),
        (one.clone(), "occurs twice"),
        (vec![1; 512], "damaged"),
    ] {
        Folder::with("a.sigmf", [one.clone(), second].concat()).refuse("a.sigmf", message);
    }
    Folder::with("a.sigmf", archive(&members[..2])).refuse("a.sigmf", "lacks the member");
    Folder::with("a.sigmf", b"\x1f\x8b\x08").refuse("a.sigmf", "unpack it");
    Folder::with("a.sigmf", meta).refuse("a.sigmf", "not a tar archive");
}

#[test]
fn a_picked_channel_has_the_centre_that_we_wrote_for_it() {
    let folder = Folder::with("a.sigmf", "");
    let heading = Heading {
        row_shape: vec![2],
        complex: true,
        across: Some(Axis::even(Axis::HERTZ, 100e6, -25e3)),
        signal: Some(Tuning { rate: Some(25e3), center: Some(100e6) }),
        ..Heading::default()
    };
    let mut writer = Writer::<f32>::create(&folder.path("a.sigmf"), heading).unwrap();
    writer.append(&[1.0, 2.0, 3.0, 4.0]).unwrap();
    writer.finish().unwrap();
    assert_eq!(folder.read("a.sigmf").0.center, None);
    let (about, values) = folder.read("a.sigmf --channel 1");
    assert_eq!((about.center, values), (Some(99.975e6), vec![3.0, 4.0]));
}
