use super::*;

fn parse(text: &str) -> Quantity {
    text.parse().unwrap()
}

#[test]
fn text_prints_in_canonical_form() {
    for (text, canonical) in [
        ("0Gi", "0"),
        ("-0.0", "0"),
        ("1000m", "1"),
        ("+1.5", "1500m"),
        (".5", "500m"),
        ("5.", "5"),
        ("12000", "12k"),
        ("1024Mi", "1Gi"),
        ("1.5Gi", "1536Mi"),
        ("0.5Ki", "512"),
        ("0.9Gi", "966367641600m"),
        ("1.953125Ki", "2000"),
        ("9Ei", "9223372036854775807"),
        ("1E", "1E"),
        ("1e4", "10e3"),
        ("1.5e0", "1500e-3"),
        ("10e-1", "1"),
        ("0.1n", "1n"),
        ("-1e-2000000000", "-1e-9"),
        ("0e2000000000", "0"),
        ("1.00000000000000000000000000000000000000000001", "1000000001n"),
    ] {
        assert_eq!(parse(text).to_string(), canonical, "{text}");
    }
}

#[test]
fn other_text_is_refused() {
    for text in ["", "-", ".", "Gi", "1K", "1ki", "1 Gi", "1.2.3", "1e", "1e1.5", "--1", "1e9999999999", "１"] {
        assert_eq!(text.parse::<Quantity>(), Err(BadQuantity::Malformed(text.into())));
    }
    for text in ["1000E", "-1e21", "1e2000000000"] {
        assert_eq!(text.parse::<Quantity>(), Err(BadQuantity::TooLarge(text.into())));
    }
}

#[test]
fn json_may_hold_text_or_a_number() {
    let read: Vec<Quantity> = serde_json::from_str(r#"["250m", 3, 0.5]"#).unwrap();
    assert_eq!(serde_json::to_string(&read).unwrap(), r#"["250m","3","500m"]"#);
    assert!(serde_json::from_str::<Quantity>("true").is_err());
}

#[test]
fn rounding_goes_away_from_zero() {
    assert_eq!(["1m", "2", "-1500m"].map(|text| parse(text).round_up().to_string()), ["1", "2", "-2"]);
}

#[test]
fn sums_and_order_are_those_of_integers_and_survive_printing() {
    let units = [("n", 1), ("m", ONE / 1000), ("", ONE), ("e2", 100 * ONE), ("G", ONE * ONE), ("Mi", ONE << 20)];
    let mut random = fastrand::Rng::with_seed(1);
    let mut term = || {
        let (number, (suffix, unit)) = (random.i128(-5000..5000), units[random.usize(..units.len())]);
        (parse(&format!("{number}{suffix}")), number * unit)
    };
    for _ in 0..20_000 {
        let [(a, x), (b, y)] = [term(), term()];
        assert_eq!(((a + b).billionths, a.cmp(&b)), (x + y, x.cmp(&y)), "{a} and {b}");
        let printed = (a + b).to_string();
        assert!(parse(&printed) == a + b && !printed.contains('.'), "{a} + {b} = {printed}");
    }
}

#[test]
fn damaged_text_is_refused_or_prints_as_an_equal_quantity() {
    crate::fuzz::fuzz(&["1.5Gi", "100m", "-12e3", "9223372036854775807", "0.000000001E"], |text| {
        text.parse::<Quantity>().inspect(|quantity| assert_eq!(parse(&quantity.to_string()), *quantity)).is_ok()
    });
}
