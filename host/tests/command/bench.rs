//! `ptxfft bench` and `ptxfft ptx`.

use crate::support::Folder;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::fs;

#[track_caller]
fn assert_peer_is_the_better_setting(report: &Value, row: &Value) {
    let ms = |setting: &str| row[format!("cufft_{setting}_ms")].as_f64();
    let (best, times) = (row["cufft_ms"].as_f64(), [ms("default"), ms("patient_jit")]);
    assert_eq!(best, row["cufft_setting"].as_str().and_then(ms), "{row}");
    assert!(times.iter().flatten().all(|&time| best.is_some_and(|best| best <= time)), "{row}");
    let is_tried = [true, report["cufft_patient_jit"] == true];
    assert_eq!(times.map(|time| time.is_some()), is_tried.map(|tried| tried && best.is_some()));
}

#[test]
fn the_benchmark_reports_only_what_it_measured() {
    let folder = Folder::new();
    let cases = "360 f64:16x8 r2c:61 c2r:f64:12x10 dct2:64 transpose:f32:40x50 bitrev:2048";
    let outcome =
        folder.succeed(&format!("bench {cases} --mebibytes 1 --json out.json --plot out.svg"));
    let report = folder.json("out.json");
    let on_gpu = report["device"] != "simulator";
    assert_eq!(outcome.stdout.contains("No GPU time was measured"), !on_gpu);

    let expected = [
        ("c2c:f32:360", "mixed", 1e-8..3e-7),
        ("c2c:f64:16x8", "tile", 1e-17..1e-15),
        ("r2c:f32:61", "prime", 1e-8..6e-7),
        ("c2r:f64:12x10", "tile", 1e-17..1e-15),
        ("dct2:f32:64", "pow2", 1e-8..3e-7),
        ("transpose:f32:40x50", "permutation", 0.0..f64::MIN_POSITIVE),
        ("bitrev:f32:2048", "permutation", 0.0..f64::MIN_POSITIVE),
    ];
    assert_eq!(report["cases"].as_array().unwrap().len(), expected.len());
    let picture = fs::read_to_string(folder.path("out.svg")).unwrap();
    for (row, (case, class, errors)) in report["cases"].as_array().unwrap().iter().zip(expected) {
        assert_eq!([&row["case"], &row["class"]], [case, class]);
        assert!(errors.contains(&row["error"].as_f64().unwrap()), "{row}");
        assert!(outcome.stdout.contains(case) && picture.contains(case));
        for figure in ["over_copy", "plan_ms", "with_transfers_ms"] {
            assert_eq!(row.get(figure).unwrap().is_number(), on_gpu, "{figure}");
        }
        assert_eq!(
            (&row["launches"], &row["scratch_over_data"]),
            (&json!(1), &json!(0.0)),
            "{case}"
        );

        let has_inverse = class != "permutation" && !case.starts_with("c2r");
        let inverse_error = row.get("inverse_error").unwrap().as_f64();
        assert_eq!(inverse_error.map(|error| errors.contains(&error)), has_inverse.then_some(true));
        assert_eq!(row.get("inverse_ratio").unwrap().is_number(), on_gpu && has_inverse);

        let is_fourier = class != "permutation" && !case.starts_with("dct");
        assert_eq!(row.get("speedup_cpu").unwrap().is_number(), on_gpu && is_fourier);
        let has_cufft = report["cufft_version"].is_string() && is_fourier;
        assert_eq!(row.get("speedup_cufft").unwrap().is_number(), has_cufft);
        assert_peer_is_the_better_setting(&report, row);
    }
}

#[test]
fn the_table_fits_100_columns_and_wide_adds_to_it() {
    let folder = Folder::new();
    let [brief, wide] = ["", "--wide"]
        .map(|flag| folder.succeed(&format!("bench 64 conv:16x8 --mebibytes 1 {flag}")).stdout);
    assert_eq!(brief.lines().find(|line| line.chars().count() > 100), None);
    for title in ["GB/s", "cuFFT", "speed-", "rustfft ms", "error"] {
        assert!(brief.contains(title) && wide.contains(title), "{title}");
    }
    for title in ["copies", "launches", "scratch", "time to plan"] {
        assert!(!brief.contains(title) && wide.contains(title), "{title}");
    }
}

#[test]
fn convolution_and_radio_are_checked_beside_each_pipeline() {
    let expected = [
        ("conv:f32:45", 1),
        ("conv:f32:16x8", 1),
        ("conv:f64:64", 0),
        ("fir:f32:30", 6),
        ("blur:f32:37x104", 2),
        ("propagate:f32:16x8", 1),
        ("propagate:f32:45x75", 1),
        ("propagate:f64:100", 0),
        ("spectrogram:f32:100", 1),
        ("welch:f32:64", 1),
        ("channelize:f32:100", 2),
    ];
    let (folder, cases) = (Folder::new(), expected.map(|(case, _)| case).join(" "));
    let outcome = folder.succeed(&format!("bench {cases} --mebibytes 1 --json out.json"));
    assert!(!outcome.stderr.contains("left out"), "{}", outcome.stderr);
    let report = folder.json("out.json");
    let (on_gpu, has_cufft) =
        (report["device"] != "simulator", report["cufft_version"].is_string());
    for (number, (case, pipelines)) in expected.into_iter().enumerate() {
        let (row, class) = (&report["cases"][number], case.split(':').next().unwrap());
        assert_eq!([&row["case"], &row["class"]], [case, class]);
        let errors = if case.contains("f32") { 1e-8..6e-7 } else { 1e-17..3e-15 };
        assert!(errors.contains(&row["error"].as_f64().unwrap()), "{row}");

        let peers = row["pipelines"].as_array().unwrap();
        assert_eq!(peers.len(), if on_gpu && !has_cufft { 0 } else { pipelines }, "{row}");
        assert!(peers.iter().all(|peer| peer["error"].as_f64().unwrap() < 1e-6), "{row}");
        assert_eq!(row["speedup_cufft"].is_number(), has_cufft && pipelines > 0, "{row}");
        assert_peer_is_the_better_setting(&report, row);
        assert_eq!(row["speedup_one_tile"].is_number(), on_gpu && class == "conv", "{row}");
    }
}

#[test]
fn the_error_of_the_reference_is_not_held_against_the_kernels() {
    let folder = Folder::new();
    folder.succeed("bench f64:2187x729 --mebibytes 1 --json out.json");
    let error = folder.json("out.json")["cases"][0]["error"].as_f64().unwrap();
    assert!((1e-16..7e-16).contains(&error), "{error:e}");
}

#[test]
fn the_benchmark_takes_the_textbook_algorithm_and_draws_a_png() {
    let folder = Folder::new();
    folder.succeed("bench 64 --algorithm radix2 --mebibytes 1 --json out.json --plot out.png");
    let report = folder.json("out.json");
    assert_eq!(report["algorithm"], "radix2");
    // A bit reversal, and a launch for each of the six levels.
    assert_eq!(report["cases"][0]["launches"], 7);
    assert!(fs::read(folder.path("out.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_benchmark_refuses_a_bad_case_before_it_runs_any() {
    for (arguments, message) in [
        ("64 1000 --algorithm radix2", "do not take c2c:f32:1000"),
        ("268435457", "268435456"),
        ("0", "at least 1"),
        ("full", "--suite full"),
        ("dct5:f32:64", "not `dct5`"),
        ("--only primes", "no case matches `--only primes`"),
        ("--shard 0/4", "K from 1 to N"),
        ("c2c:f16:64", "not `f16`"),
        ("64x", "not `64x`"),
        ("transpose:64", "ROWSxCOLUMNS"),
        ("welch:64x64", "one length"),
        ("blur:1080", "ROWSxCOLUMNS"),
        ("channelize:5000", "number of channels"),
        ("conv:64 --algorithm radix2", "do not take conv:f32:64"),
        ("random", "--suite random"),
        ("--seed 1", "--seed is for `--suite random`"),
        ("--suite full --seed 1", "--seed is for `--suite random`"),
        ("64@0", "from 1 to 17179869184"),
        ("64@17179869185", "from 1 to 17179869184"),
        ("64@one", "as in 1024@1"),
        ("conv:64@1", "--mebibytes sets the batch"),
        ("64 --plot out.gif", ".svg or a .png"),
    ] {
        Folder::new().refuse(&format!("bench {arguments} --json out.json"), message);
    }
}

#[test]
fn a_run_is_resumed_and_a_failure_stops_no_other_case() {
    let folder = Folder::new();
    folder.succeed("bench 64 --skip cpu,textbook --mebibytes 1 --json out.json");
    let first = folder.json("out.json")["cases"][0].clone();
    assert!(first["cpu_all_cores_ms"].is_null() && first["textbook_error"].is_null());

    // One item of the second case takes 4 TiB.
    let cases = "64 8192x8192x8192 100";
    let outcome = folder.run(&format!("bench {cases} --mebibytes 1 --json out.json --resume"));
    assert!(!outcome.succeeded && outcome.stderr.ends_with("for c2c:f32:8192x8192x8192\n"));
    let report = folder.json("out.json");
    let rows = report["cases"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| &row["right"]).collect::<Vec<_>>(), [true, false, true]);
    assert!(rows[0]["cpu_all_cores_ms"].is_null() && rows[2]["cpu_all_cores_ms"].is_number());
    assert!(rows[1]["failure"].as_str().unwrap().contains("memory"), "{}", rows[1]);
    assert_eq!(report["complete"], true);
    folder.refuse("bench 64 --algorithm radix2 --json out.json --resume", "name another file");
}

#[test]
fn a_shard_of_a_class_is_only_planned() {
    let outcome =
        Folder::new().succeed("bench --suite full --only c2c:f32:tile --shard 2/3 --plan-only");
    let cases: Vec<_> = outcome.stdout.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(cases, ["c2c:f32:64x64", "c2c:f32:256x64"]);
}

#[test]
fn a_seed_names_its_cases_and_their_plans_are_timed() {
    let folder = Folder::new();
    let command = "bench --suite random --seed 7 --shard 1/18 --plan-only --json out.json";
    assert!(folder.succeed(command).stdout.contains("time to plan"));
    let report = folder.json("out.json");
    let rows = report["cases"].as_array().unwrap();
    let cases: Vec<_> = rows.iter().map(|row| row["case"].as_str().unwrap()).collect();
    assert_eq!(
        cases.join(" "),
        "c2c:f32:40 c2c:f32:28x50x70 c2c:f64:88x125 r2c:f32:38821 c2c:f32:414681@3 c2c:f32:324/columns fir:f32:4802"
    );
    assert_eq!(report["seed"], 7);

    let spreads = report["planning"].as_array().unwrap();
    for part in ["search", "fuser", "tables"] {
        let mut times: Vec<_> =
            rows.iter().flat_map(|row| row[format!("plan_{part}_ms")].as_f64()).collect();
        times.sort_by(f64::total_cmp);
        let spread = spreads.iter().find(|spread| spread["name"] == part).unwrap();
        assert_eq!([&spread["median_ms"], &spread["worst_ms"]], [times[3], times[6]]);
    }
    folder.refuse("bench 64 --json out.json --resume", "from --plan-only");
}

#[test]
fn a_case_with_a_batch_is_a_class_of_its_own() {
    let folder = Folder::new();
    folder.succeed("bench 1024@1 r2c:f64:6x10@3 --measure --json out.json");
    let report = folder.json("out.json");
    for (number, (case, batch)) in
        [("c2c:f32:1024@1", 1), ("r2c:f64:6x10@3", 3)].into_iter().enumerate()
    {
        let row = &report["cases"][number];
        assert_eq!([&row["case"], &row["class"]], [case, "latency"]);
        assert!(row["batch"] == batch && row["right"] == true, "{row}");
        assert_eq!(row["latency"]["queued_us"].is_number(), report["gpu_timed"]);
        assert_eq!(row["plan_measured_ms"].is_number(), report["gpu_timed"]);
        assert_eq!(
            row["cufft_latency"]["call_us"].is_number(),
            report["cufft_version"].is_string()
        );
    }
    folder.refuse("bench --suite random --json out.json --resume", "--seed; name another file");
}

#[test]
fn a_saved_report_is_drawn_by_case_if_short_and_by_size_if_long() {
    let folder = Folder::new();
    folder.succeed("bench 64 --skip cpu,textbook --mebibytes 1 --json out.json");
    let mut report = folder.json("out.json");
    report["cases"][0]["speedup_cufft"] = json!(1.5);
    for (count, by_size) in [(28, false), (60, true)] {
        report["cases"] = vec![report["cases"][0].clone(); count].into();
        folder.write("saved.json", report.to_string());
        folder.succeed("--device gpu:99 bench --draw saved.json --plot out.svg");
        let picture = fs::read_to_string(folder.path("out.svg")).unwrap();
        assert_eq!(
            [picture.contains("Points of one item"), picture.contains("c2c:f32:64")],
            [by_size, !by_size]
        );
    }
    folder.refuse("bench --draw out.svg --plot other.svg", "not a report");
}

#[test]
fn ptx_prints_the_kernel_of_a_view() {
    assert!(Folder::new().succeed("ptx 256/columns").stdout.starts_with("// columns_256: "));
}

#[test]
fn ptx_prints_a_kernel_for_each_launch() {
    let ptx = Folder::new().succeed("ptx f64:512x512 --card sm_75").stdout;
    let launches = ptx.lines().map_while(|line| line.strip_prefix("// ")?.split_once(": "));
    let entries: Vec<_> = launches
        .enumerate()
        .map(|(number, (name, _))| format!(".entry {name}_{number}("))
        .collect();
    assert_eq!([entries.len(), ptx.matches(".entry").count()], [2, 2]);
    assert!(
        entries.iter().all(|entry| entry.contains("512") && ptx.contains(entry)),
        "{entries:?}"
    );
}

/// Those for a full card. Each other kernel of the PTX must be for small batches.
fn launches_in(ptx: &str) -> usize {
    let small = ptx.matches("//   for a batch of up to").count();
    ptx.matches(".entry").count() - small
}

#[test]
fn ptx_takes_each_kind_of_transform() {
    let kernels =
        ["c2c", "r2c", "c2r", "dct2", "dst4", "conv", "fir", "spectrogram", "welch", "channelize"]
            .map(|operation| Folder::new().succeed(&format!("ptx {operation}:64")).stdout);
    assert!(kernels.iter().all(|ptx| launches_in(ptx) == 1));
    assert_eq!(HashSet::from(kernels).len(), 10);
}

#[test]
fn a_propagation_of_tiles_is_one_kernel() {
    let ptx = Folder::new().succeed("ptx propagate:128x128").stdout;
    assert_eq!(launches_in(&ptx), 1);
}

#[test]
fn an_item_under_a_memory_cap_is_checked_at_every_point() {
    let folder = Folder::new();
    let outcome = folder.succeed("bench --memory-cap 1 f64:48x40x36 c2r:f64:20x9 dct2:12x10");
    assert_eq!(outcome.stdout.matches("the error of all its points is").count(), 3);
}
