//! Arithmetic on constants, against Rust's own on each type.

use crate::integer::Operation;

const EDGES: [u64; 14] = [
    0,
    1,
    15,
    16,
    32,
    64,
    0x8000,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    0x1_0000_0001,
    0x8000_0000_0000_0000,
    0xfedc_ba98_7654_3210,
    u64::MAX,
];

macro_rules! agrees_with {
    ($test:ident, $kind:literal, $type:ty, $unsigned:ty, $wide:ty) => {
        #[test]
        fn $test() {
            let raw = |value: $type| value as $unsigned as u64;
            for (x, y, z) in EDGES.iter().flat_map(|&x| EDGES.map(|y| (x, y, x ^ y))) {
                let (a, b, c) = (x as $type, y as $type, z as $type);
                let product = a as $wide * b as $wide;
                let mut results = vec![
                    ("mov", raw(a)),
                    ("cvt.u16", a as u16 as u64),
                    ("cvt.u32", a as u32 as u64),
                    ("cvt.u64", a as u64),
                    ("add", raw(a.wrapping_add(b))),
                    ("sub", raw(a.wrapping_sub(b))),
                    ("mul.lo", raw(a.wrapping_mul(b))),
                    ("mul.hi", raw((product >> <$type>::BITS) as $type)),
                    ("mad.lo", raw(a.wrapping_mul(b).wrapping_add(c))),
                    ("and", raw(a & b)),
                    ("or", raw(a | b)),
                    // In PTX a shift's amount has 32 bits, and does not wrap at the width.
                    ("shl", raw(a.unbounded_shl(y as u32))),
                    ("shr", raw(a.unbounded_shr(y as u32))),
                    ("min", raw(a.min(b))),
                    ("max", raw(a.max(b))),
                    ("setp.eq", (a == b).into()),
                    ("setp.ne", (a != b).into()),
                    ("setp.lt", (a < b).into()),
                    ("setp.le", (a <= b).into()),
                    ("setp.gt", (a > b).into()),
                    ("setp.ge", (a >= b).into()),
                    ("selp", raw(if c != 0 { a } else { b })),
                ];
                match <$type>::BITS {
                    16 => results.push(("mul.wide", product as u32 as u64)),
                    32 => results.push(("mul.wide", product as u64)),
                    _ => {}
                }
                for (stem, expected) in results {
                    let name = format!("{stem}.{}", $kind);
                    let result = Operation::parse(&name).unwrap().evaluate([x, y, z]);
                    assert_eq!(result, expected, "{name} of {x:#x}, {y:#x} and {z:#x}");
                }
            }
        }
    };
}

agrees_with!(unsigned_16, "u16", u16, u16, u32);
agrees_with!(unsigned_32, "u32", u32, u32, u64);
agrees_with!(unsigned_64, "u64", u64, u64, u128);
agrees_with!(untyped_64, "b64", u64, u64, u128);
agrees_with!(signed_16, "s16", i16, u16, i32);
agrees_with!(signed_32, "s32", i32, u32, i64);
agrees_with!(signed_64, "s64", i64, u64, i128);

#[test]
fn a_pair_of_registers_takes_the_low_half_first() {
    let halves = Operation::halves().map(|half| half.evaluate([0xfedc_ba98_7654_3210, 0, 0]));
    assert_eq!(halves, [0x7654_3210, 0xfedc_ba98]);
}

#[test]
fn a_predicate_has_one_bit() {
    let evaluate = |name, a, b| Operation::parse(name).unwrap().evaluate([a, b, 0]);
    assert_eq!(evaluate("mov.pred", u64::MAX, 0), 1);
    assert_eq!([evaluate("and.pred", 1, 0), evaluate("or.pred", 1, 0)], [0, 1]);
}
