//! What a pool's sum may decrypt to. Mutating its file only ever gives garbage, but an analyst can add
//! whatever it likes to any slot.
//!
//! An input is a byte each for the number of columns and of rows; for each column the bits of its span, of its
//! distance from zero, and its decimals; a byte for each value; and then pairs of a slot and what to add to it.

use glovebox_pool::{Ciphertext, Column, Encryptor, Schema, generate_keys};
use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;

const MASK_WORDS: usize = 4096;
const SCALE_BITS: u32 = 25;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seed = |columns: u8, bits: u8, additions: &[u8]| {
        let ranges = (0..columns + 2).flat_map(|column| [bits, bits / 2, column]);
        let values = (0..(columns + 2) * (columns + 4)).map(|index| index.wrapping_mul(index) % 251);
        Vec::from_iter([columns, 1].into_iter().chain(ranges).chain(values).chain(additions.iter().copied()))
    };
    vec![seed(0, 7, &[]), seed(1, 7, &[4, 1]), seed(2, 60, &[9, 255, 3, 1]), seed(3, 110, &[])]
}

pub(crate) fn run(input: &[u8]) {
    let _ = fit(input);
}

fn fit(input: &[u8]) -> Option<()> {
    let ([columns, spare_rows], rest) = input.split_first_chunk()?;
    let columns = 2 + usize::from(columns % 5);
    let rows = columns + 1 + usize::from(spare_rows % 4);
    let (ranges, rest) = rest.split_at_checked(3 * columns)?;
    let (values, additions) = rest.split_at_checked(rows * columns)?;
    let ranges = ranges.as_chunks().0.iter().enumerate().map(|(index, &[span, distance, decimals])| {
        let least = i128::from(distance as i8).signum() << (distance & 127).min(119);
        Column::new(index.to_string(), least..=least + (1 << span.min(119)), (decimals as i8).into())
    });
    let schema = Schema::new(ranges.collect::<Result<_, _>>().ok()?).ok()?;

    let rng = &mut ChaCha20Rng::seed_from_u64(0);
    let (secret, public) = generate_keys(&schema, rng);
    let mut encryptor = Encryptor::new(&schema, &public, rng).expect("the key is the schema's");
    let mut sum = Ciphertext::zero(&schema);
    let mut words = vec![0_i64; MASK_WORDS + sum.slots()];
    for row in values.chunks(columns) {
        // Even bytes count from the least value, and odd ones from the greatest.
        let steps = row.iter().zip(schema.columns()).map(|(&byte, column)| {
            let (least, greatest, far) =
                (*column.steps().start(), *column.steps().end(), i128::from(byte / 2));
            if byte % 2 == 0 { least + far } else { greatest - far }.clamp(least, greatest)
        });
        let row = encryptor.encrypt(&Vec::from_iter(steps)).expect("the values are in range");
        sum.add(&row).expect("the row is the schema's");
    }
    for &[slot, amount] in additions.as_chunks().0 {
        words[MASK_WORDS + usize::from(slot) % sum.slots()] += i64::from(amount as i8) << SCALE_BITS;
    }
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let added = postcard::from_bytes(&postcard::to_allocvec(&bytes).ok()?).expect("the words are whole");
    sum.add(&added).expect("the words fit the schema");

    match secret.fit(&schema, &sum, rows as u64) {
        Ok(fit) => assert!(!fit.intercept.value.is_nan() && !fit.intercept.standard_error.is_nan()),
        Err(error) => assert!(words.iter().any(|&word| word != 0), "real rows are refused: {error}"),
    }
    Some(())
}
