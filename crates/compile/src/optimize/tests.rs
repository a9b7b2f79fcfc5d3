//! Whatever a builder makes, the optimiser keeps its meaning and never raises its cost.

use glovebox_circuit::{Bit, Builder, Builtin, Circuit, Optimize, Sign, Type};
use glovebox_tfhe::Params;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::optimize;

const INPUTS: usize = 8;

fn random_circuit(params: Params, rng: &mut impl Rng) -> Circuit {
    let mut builder = Builder::new(params.budget()).with_optimize(Optimize::Size);
    let mut bits = builder.input("x", Type::Unsigned(INPUTS as u32));
    let (kinds, reach) = (rng.random_range(2..=9), rng.random_range(6..40));
    for _ in 0..rng.random_range(5..70) {
        let (kind, width) = (rng.random_range(0..kinds), rng.random_range(3..9));
        let weights = Vec::from_iter((0..width).map(|_| rng.random_range(-1..=2)));
        let mut pick = || bits[rng.random_range(bits.len().saturating_sub(reach)..bits.len())] ^ rng.random();
        let [a, b] = [(); 2].map(|()| Vec::from_iter((0..width).map(|_| pick())));
        bits.extend(match kind {
            0 => vec![builder.and(a[0], b[0])],
            1 => vec![builder.xor(a[0], b[0])],
            2 => vec![builder.mux(a[0], a[1], a[2])],
            3 => vec![builder.parity(&a)],
            4 => <[Bit; 2]>::from(builder.sum(width, &Vec::from_iter(weights.into_iter().zip(a)))).to_vec(),
            5 => builder.add(&a, &b),
            6 => vec![builder.less(&a, &b, Sign::Signed), builder.equal(&a, &b)],
            7 => builder.carries(&a, &vec![Bit::FALSE; a.len()], b[0]),
            _ => builder.multiply(&a, &b),
        });
    }
    let share = rng.random_range(0.05..0.5);
    let outputs =
        Vec::from_iter(bits.iter().copied().filter(|_| rng.random_bool(share)).chain(bits.last().copied()));
    builder.output("y", Type::Unsigned(outputs.len() as u32), &outputs);
    for trap in 0..4 {
        // Some never fire, which only the optimiser finds out.
        let [a, b, c] = [(); 3].map(|()| bits[rng.random_range(0..bits.len())]);
        let (first, second) = (builder.and(a, b), builder.and(!a ^ rng.random(), c));
        let fired = builder.and(first, second);
        builder.trap(format!("trap {trap}"), fired);
    }
    builder.finish().unwrap()
}

/// The outputs, and the traps that fired: one that never can may be dropped.
fn meaning<'c>(circuit: &'c Circuit, inputs: &[bool]) -> (Vec<bool>, Vec<&'c String>) {
    let mut outputs = circuit.evaluate_plain(inputs).unwrap();
    let traps = outputs.split_off(outputs.len() - circuit.traps().len());
    (
        outputs,
        circuit.traps().iter().zip(traps).filter_map(|(message, fired)| fired.then_some(message)).collect(),
    )
}

#[test]
fn random_circuits_keep_their_meaning_on_every_input() {
    let (mut before, mut after) = (0, 0);
    for (seed, &params) in (0..300).zip(Params::ALL.iter().cycle()) {
        let original = random_circuit(params, &mut ChaCha8Rng::seed_from_u64(seed));
        let goal = if seed % 2 == 0 { Optimize::Size } else { Optimize::Time };
        let optimized = optimize(original.clone(), params.budget(), goal).unwrap();
        optimized.check_noise(params).unwrap();
        assert!(goal.cost(&optimized) <= goal.cost(&original), "seed {seed}");
        for row in 0..1 << INPUTS {
            let inputs = Vec::from_iter((0..INPUTS).map(|bit| row >> bit & 1 == 1));
            assert_eq!(meaning(&optimized, &inputs), meaning(&original, &inputs), "seed {seed}, row {row}");
        }
        (before, after) = (before + original.bootstraps(), after + optimized.bootstraps());
    }
    assert!(after < before * 9 / 10, "the optimiser had no say: {before} to {after}");
}

/// A Kogge-Stone adder, in which no carry is made from the one before.
#[test]
fn prefix_adders_become_ripples_and_near_misses_do_not() {
    const WIDTH: usize = 32;
    // With one level too few, it differs from an adder only where a carry travels 16 places.
    for levels in [5, 4] {
        let mut builder = Builder::new(Params::DEFAULT.budget());
        let [a, b] = ["a", "b"].map(|name| builder.input(name, Type::Unsigned(WIDTH as u32)));
        let halves = Vec::from_iter((0..WIDTH).map(|i| builder.xor(a[i], b[i])));
        let mut blocks = Vec::from_iter((0..WIDTH).map(|i| (builder.and(a[i], b[i]), halves[i])));
        for distance in (0..levels).map(|level| 1 << level) {
            for i in (distance..WIDTH).rev() {
                let ((generates, passes), below) = (blocks[i], blocks[i - distance]);
                let passed = builder.and(passes, below.0);
                blocks[i] = (builder.or(generates, passed), builder.and(passes, below.1));
            }
        }
        let sum = Vec::from_iter((1..WIDTH).map(|i| builder.xor(halves[i], blocks[i - 1].0)));
        builder.output("sum", Type::Unsigned(WIDTH as u32), &[&halves[..1], &sum].concat());
        let original = builder.finish().unwrap();
        let optimized = optimize(original.clone(), Params::DEFAULT.budget(), Optimize::Size).unwrap();
        assert_eq!(optimized.bootstraps() == WIDTH, levels == 5, "{}", optimized.bootstraps());
        for (start, end) in (0..WIDTH).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            let inputs =
                Vec::from_iter((0..2 * WIDTH).map(|i| (start..=end).contains(&i) || i == WIDTH + start));
            assert_eq!(meaning(&optimized, &inputs), meaning(&original, &inputs));
        }
    }
}

#[test]
fn the_word_library_keeps_its_meaning_and_ripples_are_shortened() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for builtin in Builtin::ALL {
        let original = builtin.circuit(Params::DEFAULT, Optimize::Size);
        let optimized = optimize(original.clone(), Params::DEFAULT.budget(), Optimize::Time).unwrap();
        for _ in 0..200 {
            let densities = [rng.random(), rng.random()];
            let half = original.input_bits() / 2;
            let inputs = Vec::from_iter((0..2 * half).map(|bit| rng.random_bool(densities[bit / half])));
            assert_eq!(meaning(&optimized, &inputs), meaning(&original, &inputs), "{}", builtin.name());
        }
        if ["add", "max"].contains(&builtin.name()) {
            assert!(2 * optimized.depth() <= original.depth() + 2, "{}", builtin.name());
        }
    }
}
