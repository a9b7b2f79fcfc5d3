//! Encrypted bits, and the boolean gates on them.
//!
//! Each gate bootstraps a weighted sum of its inputs. The heaviest is a MUX whose inputs are as
//! dependent as they can be, at Σw² = 10. Only `tfhe-2016` does not cover that, and then fails with 2^-113.

use std::ops::Not;

use rand_core::CryptoRng;
use serde::{Deserialize, Serialize};

use crate::lwe::{EIGHTH, Lwe, encode};
use crate::{Error, EvaluationKey, Params, SecretKey};

/// An encrypted bit, with no more noise than a bootstrap leaves. `!` negates it and `clone` copies it,
/// both at no cost.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ciphertext(pub(crate) Lwe);

impl Ciphertext {
    /// A constant, which anyone can read.
    pub fn constant(params: Params, bit: bool) -> Self {
        Self(Lwe::trivial(params, encode(bit)))
    }

    /// The parameter set.
    pub fn params(&self) -> Params {
        self.0.params()
    }
}

impl From<Ciphertext> for Lwe {
    fn from(bit: Ciphertext) -> Self {
        bit.0
    }
}

impl Not for Ciphertext {
    type Output = Self;

    fn not(mut self) -> Self {
        self.0.negate();
        self
    }
}

impl Not for &Ciphertext {
    type Output = Ciphertext;

    fn not(self) -> Ciphertext {
        !self.clone()
    }
}

impl SecretKey {
    /// A fresh encryption of `bit`.
    pub fn encrypt(&self, bit: bool, rng: &mut dyn CryptoRng) -> Ciphertext {
        Ciphertext(Lwe::encrypt(self, encode(bit), rng))
    }

    /// The bit. Under another key of the same parameter set it is a random one.
    pub fn decrypt(&self, bit: &Ciphertext) -> Result<bool, Error> {
        Ok(bit.0.phase(self)? > 0.0)
    }
}

/// A gate of two inputs, a and b. In a name, N marks an input that is negated and Y one that is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// a AND b
    And,
    /// a OR b
    Or,
    /// NOT (a AND b)
    Nand,
    /// NOT (a OR b)
    Nor,
    /// a ≠ b
    Xor,
    /// a = b
    Xnor,
    /// (NOT a) AND b
    AndNy,
    /// a AND (NOT b)
    AndYn,
    /// (NOT a) OR b
    OrNy,
    /// a OR (NOT b)
    OrYn,
}

impl Gate {
    /// The weights of a and b, and a constant in eighths, that make the sum positive where the gate is true.
    fn sum(self) -> (i32, i32, i32) {
        match self {
            Self::And => (1, 1, -1),
            Self::Or => (1, 1, 1),
            Self::Nand => (-1, -1, 1),
            Self::Nor => (-1, -1, -1),
            Self::Xor => (2, 2, 2),
            Self::Xnor => (2, 2, -2),
            Self::AndNy => (-1, 1, -1),
            Self::AndYn => (1, -1, -1),
            Self::OrNy => (-1, 1, 1),
            Self::OrYn => (1, -1, 1),
        }
    }
}

impl EvaluationKey {
    /// One gate, in one bootstrap.
    pub fn gate(&self, gate: Gate, a: &Ciphertext, b: &Ciphertext) -> Result<Ciphertext, Error> {
        Ok(self.gates(&[(gate, a, b)])?.remove(0))
    }

    /// Gates that do not wait for one another. Together they are faster than one by one.
    pub fn gates(&self, batch: &[(Gate, &Ciphertext, &Ciphertext)]) -> Result<Vec<Ciphertext>, Error> {
        let sums = batch.iter().map(|&(gate, a, b)| {
            let (a_weight, b_weight, eighths) = gate.sum();
            self.sum(eighths, &[(a_weight, a), (b_weight, b)])
        });
        Ok(self.bootstrap(&sums.collect::<Result<Vec<_>, _>>()?)?.into_iter().map(Ciphertext).collect())
    }

    /// `if condition { then } else { otherwise }`, in two bootstraps.
    pub fn mux(
        &self,
        condition: &Ciphertext,
        then: &Ciphertext,
        otherwise: &Ciphertext,
    ) -> Result<Ciphertext, Error> {
        // Of ¬condition + otherwise + 2·taken, which is below 4, this is the upper bit.
        let taken = self.gate(Gate::And, condition, then)?;
        let sum = self.sum(1, &[(-1, condition), (1, otherwise), (2, &taken)])?;
        Ok(Ciphertext(self.bootstrap(&[sum])?.remove(0)))
    }

    fn sum(&self, eighths: i32, terms: &[(i32, &Ciphertext)]) -> Result<Lwe, Error> {
        let mut sum = Lwe::trivial(self.params(), EIGHTH.wrapping_mul(eighths as u32));
        terms.iter().try_for_each(|(weight, term)| sum.add_scaled(*weight, &term.0))?;
        Ok(sum)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha20Rng;

    use super::Gate::*;
    use super::*;
    use crate::{Backend, Margin};

    /// The noise of x adds coherently with itself: the weights are added first, and then squared.
    #[test]
    fn a_repeated_input_stays_within_the_noise_budget() {
        const SAMPLES: usize = 320;
        let (params, rng) = (Params::DEFAULT, &mut ChaCha20Rng::seed_from_u64(1));
        let secret = SecretKey::generate(params, rng);
        let key = EvaluationKey::new(&secret.cloud_key(rng), Backend::detect().unwrap());
        let ones = Vec::from_iter((0..SAMPLES).map(|_| secret.encrypt(true, rng).0));
        let ones = Vec::from_iter(key.bootstrap(&ones).unwrap().into_iter().map(Ciphertext));

        for gate in [And, Or, Nand, Nor, Xor, Xnor, AndNy, AndYn, OrNy, OrYn] {
            for sign in [1, -1] {
                let (a, b, eighths) = gate.sum();
                let sums = Vec::from_iter(ones.iter().map(|x| {
                    let second = if sign == 1 { x.clone() } else { !x };
                    key.sum(eighths, &[(a, x), (b, &second)]).unwrap()
                }));
                let weight = a + sign * b;
                let squares = key.switch_key(&sums).unwrap().into_iter().map(|small| {
                    let error = small.round().phase(&secret).unwrap() - f64::from(weight + eighths) / 8.0;
                    (error - error.round()).powi(2)
                });
                let (found, square) = (squares.sum::<f64>() / SAMPLES as f64, weight.pow(2) as u32);
                // The standard error of the ratio is 0.08.
                let ratio = found / params.noise().variance(square);
                assert!(ratio < 1.3, "{gate:?} on (x, {sign}·x) has {ratio} times the model's variance");
                assert!(square <= params.budget().at(if a % 2 == 0 { Margin::Wide } else { Margin::Narrow }));
            }
        }
    }
}
