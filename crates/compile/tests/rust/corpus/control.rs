//! Jumps under secret conditions, and which panic comes first.

pub fn early_returns(a: u8, b: u8) -> u8 {
    if a == 0 { return 1; }
    let mut x = b / a;
    if x > 2 {
        x += 1;
        if b & 1 == 1 { return x; }
    }
    x * 2
}

pub fn short_circuits(a: u8, b: u8, xs: [u8; 3]) -> (bool, bool) {
    (b != 0 && a / b > 1, a as usize >= xs.len() || xs[a as usize] == b)
}

pub fn side_effects_of_conditions(a: u8, b: u8) -> u8 {
    let mut n = 0;
    if ({ n += 1; a > 1 } && { n += 2; b > 1 }) || { n += 4; a == b } { n += 8 }
    n
}

pub fn labelled_jumps(grid: [[u8; 3]; 3]) -> (u8, u8, u8) {
    let (mut sum, mut rows) = (0, 0);
    'rows: for row in grid {
        for cell in row {
            if cell == 0 { continue 'rows; }
            if cell == 3 { continue; }
            if cell == 1 { break; }
            if cell > 15 { break 'rows; }
            sum += cell;
        }
        rows += 1;
    }
    let grade = 'grade: {
        if sum < 3 { break 'grade 0; }
        if rows == 2 { break 'grade 1; }
        2
    };
    (sum, rows, grade)
}

pub fn a_continue_guards_a_later_break(xs: [u8; 5]) -> usize {
    let mut i = 0;
    for x in xs {
        i += 1;
        if x < 2 { continue; }
        break;
    }
    i
}

pub fn loops_with_values(xs: [u8; 6], key: u8) -> (usize, u8) {
    let mut i = 0;
    let found = loop {
        if i == xs.len() { break 99; }
        if xs[i] == key { break i; }
        i += 1;
    };
    let (mut j, mut total) = (0, 0);
    while j < xs.len() && xs[j] != 0 {
        total += 100 / xs[j];
        j += 1;
    }
    (found, total + j as u8)
}

pub fn a_loop_that_runs_out_of_bits(mut x: u16) -> u32 {
    let mut ones = 0;
    while x != 0 {
        ones += u32::from(x & 1);
        x >>= 1;
    }
    ones
}

pub fn insertion_sort(mut xs: [u8; 5]) -> [u8; 5] {
    for i in 1..xs.len() {
        let mut j = i;
        while j > 0 && xs[j - 1] > xs[j] {
            xs.swap(j - 1, j);
            j -= 1;
        }
    }
    xs
}

pub fn the_first_panic_is_reported(xs: [u8; 12], table: [u8; 4]) -> u8 {
    let mut total = 0;
    for x in xs {
        total += table[x as usize / 4];
        assert!(x != 13, "unlucky");
        total %= x ^ 15;
    }
    total
}

pub fn evaluation_order(mut xs: [u8; 3], i: usize, d: u8) -> [u8; 3] {
    xs[i] +=
        6 / d;
    xs[i + 1] =
        6 % (d - 1);
    let mut k = 0;
    xs[{ k += 1; k }] = { k += 1; k as u8 };
    xs
}

pub fn explicit_panics(a: u8, b: Option<u8>) -> u8 {
    assert_ne!(a, 17);
    match a {
        1 => panic!("one"),
        2 => unreachable!(),
        3 => b.unwrap(),
        4 => b.expect("some"),
        5 => todo!(),
        6 => { assert_eq!(b, Some(6), "six {a}"); 0 }
        7 => [1, 2][b.map_or(5, usize::from)],
        _ => a,
    }
}

pub fn guards_panic_only_when_reached(a: u8, b: u8) -> u8 {
    match a {
        0 => 0,
        n if 10 / n > 3 => 1,
        5 if 10 / b > 1 => 2,
        _ => 3,
    }
}

pub fn an_unrolled_index_out_of_range(xs: [u8; 3]) -> usize {
    for i in 0..5 {
        if xs[i] > 2 { return i; }
    }
    9
}

pub fn always_panics(a: u8) -> u8 {
    let b = 3 / a;
    panic!("{b}")
}

fn mean(xs: &[u8], count: u8) -> Option<u8> {
    let mut sum = 0u8;
    for &x in xs { sum = sum.checked_add(x)?; }
    sum.checked_div(count)
}

#[derive(PartialEq)]
enum Fault { Empty, Large(u8) }
struct Code(u8);
impl From<Fault> for Code { fn from(fault: Fault) -> Self { Code(if let Fault::Large(n) = fault { n } else { 0 }) } }

fn validate(x: u8) -> Result<u8, Fault> { match x { 0 => Err(Fault::Empty), 1..=9 => Ok(x), _ => Err(Fault::Large(x)) } }
fn both(a: u8, b: u8) -> Result<u8, Code> { Ok(validate(a)? + validate(b)?) }

pub fn question_marks(xs: [u8; 3], n: u8) -> (Option<u8>, u8, bool) {
    (mean(&xs, n), both(xs[0], n).unwrap_or_else(|Code(code)| code), validate(n) == Err(Fault::Empty))
}

pub fn let_forms(a: Option<u8>, b: Option<u8>, xs: [Option<u8>; 4]) -> u8 {
    let Some(first) = a else { return 200 };
    let mut total;
    if let Some(second) = b && second > first { total = second } else { total = 1 }
    let mut items = xs.iter();
    while let Some(Some(x)) = items.next() { total += x }
    total
}

fn power(base: u8, exponent: u32) -> u8 { if exponent == 0 { 1 } else { base * power(base, exponent - 1) } }
fn gcd(a: u8, b: u8, depth: u8) -> u8 { if b == 0 || depth == 0 { a } else { gcd(b, a % b, depth - 1) } }

pub fn bounded_recursion(a: u8, b: u8) -> (u8, u8) { (power(a, 5), gcd(a, b, 12)) }

pub fn returns_from_closures(xs: [u8; 4]) -> [u8; 4] {
    xs.map(|x| {
        for bit in 0..8 {
            if x >> bit & 1 == 1 { return bit; }
        }
        8
    })
}

pub fn a_capture_outlives_the_loop_that_first_uses_it(xs: [u8; 2], c: bool) -> ([u8; 2], u8) {
    let later = || { let mut last = 0; for _ in 0..1 { last = xs[0] } if c { xs[1] + last } else { 7 } };
    (std::array::from_fn(|n| { let mut sum = n as u8; for i in 0..2 { sum ^= xs[i] } sum }), later())
}

pub fn an_item_stays_known_behind_a_secret_filter(xs: [u8; 4]) -> Option<u8> {
    (0..4u8).filter(|&n| xs[n as usize] > 9).map(|n| (1..=n).product()).next()
}

pub fn a_borrowed_array_may_be_assigned_on_another_path(mut xs: [u8; 2], c: bool) -> [u8; 2] {
    let mut bump = || xs[0] += 1;
    if c { xs = [0, 0] } else { bump() }
    xs
}
