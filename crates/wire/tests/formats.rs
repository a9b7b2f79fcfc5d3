//! Every kind of file reads back, and every way of spoiling one is named.

#[path = "samples/pool.rs"]
mod pool;
#[path = "samples/room.rs"]
mod room;

use std::sync::LazyLock;

use glovebox_circuit::{Builtin, Optimize};
use glovebox_tfhe::{CompactBits, Params};
use glovebox_wire::{
    CircuitFile, ClaimedSigner, CloudKeyFile, Error, Header, Job, JobResult, Kind, Outline, PublicKeyFile,
    RefreshKeyFile, SecretKeyFile, generate_keys, generate_masked_keys,
};
use rand_chacha::ChaCha20Rng;
use rand_core::SeedableRng;
use sha2::{Digest, Sha256};

static KEYS: LazyLock<(SecretKeyFile, CloudKeyFile)> =
    LazyLock::new(|| generate_keys(Params::DEFAULT, &mut ChaCha20Rng::seed_from_u64(1)));

static MASKED: LazyLock<(SecretKeyFile, RefreshKeyFile)> =
    LazyLock::new(|| generate_masked_keys(Params::DEFAULT, &mut ChaCha20Rng::seed_from_u64(2)));

fn millionaire() -> CircuitFile {
    CircuitFile::new(Builtin::find("millionaire").unwrap().circuit(Params::DEFAULT, Optimize::Time))
}

fn job(rows: usize, seed: u64) -> Job {
    Job::encrypt(&KEYS.0, millionaire(), &vec![true; 64 * rows], rows, &mut ChaCha20Rng::seed_from_u64(seed))
        .unwrap()
}

/// Well-formed, which is all that this crate checks; `glovebox-client` tests real receipts.
fn result(part: &[u8]) -> JobResult {
    let assignment = Outline::read(part).unwrap().decode().unwrap().assignment;
    let outputs = CompactBits::blank(Params::DEFAULT, 3 * assignment.rows.len());
    let signer = ClaimedSigner { certificate: vec![1; 400], collateral: vec![2; 20_000] };
    let sign = |statement: &[u8]| Ok::<_, Error>((signer, statement.to_vec()));
    JobResult::sign(assignment, outputs, 7, sign).unwrap()
}

fn sample(kind: Kind) -> Vec<u8> {
    match kind {
        Kind::SecretKey => KEYS.0.to_bytes().to_vec(),
        Kind::CloudKey => KEYS.1.to_bytes(),
        Kind::MaskedSecretKey => MASKED.0.to_bytes().to_vec(),
        Kind::RefreshKey => MASKED.1.to_bytes().to_vec(),
        Kind::Circuit => millionaire().to_bytes(),
        Kind::Job => job(1, 0).to_bytes(),
        Kind::Result => result(&sample(Kind::Job)).to_bytes(),
        Kind::PublicKey => PublicKeyFile::new(&KEYS.0, &mut ChaCha20Rng::seed_from_u64(0)).to_bytes(),
        _ if pool::KINDS.contains(&kind) => pool::sample(kind),
        _ if room::KINDS.contains(&kind) => room::sample(kind),
        _ => unreachable!("a new kind needs a sample"),
    }
}

fn rewrite(kind: Kind, file: &[u8]) -> Result<Vec<u8>, Error> {
    match kind {
        Kind::RefreshKey => RefreshKeyFile::from_bytes(file).map(|read| read.to_bytes().to_vec()),
        Kind::SecretKey | Kind::MaskedSecretKey => {
            SecretKeyFile::from_bytes(file).map(|read| read.to_bytes().to_vec())
        }
        Kind::CloudKey => CloudKeyFile::from_bytes(file).map(|read| read.to_bytes()),
        Kind::Circuit => CircuitFile::from_bytes(file).map(|read| read.to_bytes()),
        Kind::Job => Job::from_bytes(file).map(|read| read.to_bytes()),
        Kind::PublicKey => PublicKeyFile::from_bytes(file).map(|read| read.to_bytes()),
        _ if pool::KINDS.contains(&kind) => pool::rewrite(kind, file),
        _ if room::KINDS.contains(&kind) => room::rewrite(kind, file),
        _ => JobResult::from_bytes(file).map(|read| read.to_bytes()),
    }
}

/// Every position in a small file, and a spread of them in a large one.
fn positions(file: &[u8]) -> impl Iterator<Item = usize> {
    let step = if file.len() > 1 << 20 { file.len() / 5 } else { 1 + file.len() / 3000 };
    (0..52).step_by(1 + file.len() / (1 << 20)).chain((52..file.len()).step_by(step)).chain([file.len() - 1])
}

/// Changes a byte and mends the checksum, as no accident would.
fn forge(file: &[u8], at: usize, flip: u8) -> Vec<u8> {
    let mut forged = file[..file.len() - 32].to_vec();
    forged[at] ^= flip;
    forged.extend(Sha256::digest(&forged));
    forged
}

#[test]
fn each_kind_reads_back_and_is_named_when_taken_for_another() {
    for &found in Kind::ALL {
        let file = sample(found);
        assert!(rewrite(found, &file).unwrap() == file, "{found}");
        assert_eq!(Kind::of(&file[..10]), Some(found));
        let name = match found {
            Kind::MaskedSecretKey | Kind::RefreshKey => MASKED.1.name(),
            _ if pool::KINDS.contains(&found) => pool::name(),
            _ => KEYS.1.name(),
        };
        assert_eq!(Header::read(&file).unwrap().key, (found != Kind::Circuit).then_some(name));
        // One reader takes the secret keys of both modes.
        let reader = if found == Kind::MaskedSecretKey { Kind::SecretKey } else { found };
        for &expected in Kind::ALL.iter().filter(|kind| ![reader, Kind::MaskedSecretKey].contains(kind)) {
            assert_eq!(rewrite(expected, &file), Err(Error::WrongKind { expected, found }));
        }
    }
}

#[test]
fn cut_padded_and_flipped_files_are_told_apart() {
    for &kind in Kind::ALL {
        let mut file = sample(kind);
        assert_eq!(rewrite(kind, &[]), Err(Error::Empty));
        assert_eq!(rewrite(kind, &[&file[..], b"\r\n"].concat()), Err(Error::TrailingBytes { extra: 2 }));
        for at in Vec::from_iter(positions(&file)) {
            let cut = rewrite(kind, &file[..at.max(1)]);
            assert!(matches!(cut, Err(Error::Truncated { .. })), "{kind} cut at {at}: {cut:?}");
            file[at] ^= 1 << (at % 8);
            assert_eq!(rewrite(kind, &file), Err(if at < 8 { Error::NotGlovebox } else { Error::Damaged }));
            file[at] ^= 1 << (at % 8);
        }
    }
}

#[test]
fn newer_versions_and_kinds_are_refused_by_number() {
    for &kind in Kind::ALL {
        let file = sample(kind);
        assert_eq!(rewrite(kind, &forge(&file, 10, 3)), Err(Error::Version { kind, found: 2, newest: 1 }));
        assert_eq!(rewrite(kind, &forge(&file, 9, 1)), Err(Error::UnknownKind { found: 256 + kind as u16 }));
    }
}

/// Cloud keys are too large to keep as samples, and a sample of a pool cannot be decrypted once its key is
/// erased. These digests pin how each is encrypted, and how its masks are expanded.
#[test]
fn version_1_of_each_seeded_file_is_what_it_was() {
    let older = |params| generate_keys(params, &mut ChaCha20Rng::seed_from_u64(1)).1.to_bytes();
    let files = [Kind::CloudKey, Kind::PublicKey, Kind::Pool, Kind::Contribution, Kind::Sum].map(sample);
    let files = files.into_iter().chain([Params::TFHE_2020, Params::TFHE_2016].map(older));
    assert_eq!(
        Vec::from_iter(files.map(|file| format!("{:x}", Sha256::digest(file)))),
        [
            "1f463531910daee678b824a592e3d4ed72c57ff3ec5676b87909eb7f324d592e",
            "6a6b710859fdd78089e2e6d0cf2b02ec4099f5dafefd3ea22b4e4808aa5fc23e",
            "bd2cfe63f450c897a6e6fd42aa0005f2b9cedcef19a2c97ba0dfcc7821f1ac3d",
            "30d59b3e48b312d008a8a611af2d01c7052d28235d8fea84c29f21d7a9b98d4a",
            "a6c4aee31711fc37e119790e800f2cee27ec1562552ae33964eac070644ab6c8",
            "99f9199eb70b750bd1c59010932e64567fffff834c2b29ae86fe21509443550d",
            "5a9b86ec3952f09384fffcee59ae8077309d18f717fd57977ce89dda7b37ea09"
        ]
    );
}

#[test]
fn a_cloud_key_cannot_take_another_name() {
    for at in [12, 100_000] {
        let forged = CloudKeyFile::from_bytes(&forge(&KEYS.1.to_bytes(), at, 1));
        assert!(forged.unwrap_err().to_string().contains("its name is not its digest"));
    }
}

#[test]
fn no_byte_of_a_job_changes_without_its_digest_or_tag() {
    let job = job(3, 0);
    let file = job.part_to_bytes(1..2);
    for at in (12..44).chain(52..file.len() - 32) {
        let forged = forge(&file, at, 1 << (at % 8));
        if let Ok(part) = Outline::read(&forged).and_then(Outline::decode) {
            let assignment = part.assignment;
            assert!(
                (assignment.manifest.digest(), &assignment.tag) != (job.manifest().digest(), job.tag()),
                "{at}"
            );
        }
    }
}

#[test]
fn files_stay_under_their_ceilings() {
    assert!(sample(Kind::CloudKey).len() <= 8_000_000);
    assert!(sample(Kind::Job).len() <= 8_000);
    let many = job(1000, 0);
    assert!(many.to_bytes().len() <= 8_000 + 4 * 64 * 1000);
    assert!(many.part_to_bytes(499..500).len() <= 8_000);
}

#[test]
fn parts_prove_their_job_and_their_results_join_in_order() {
    let (job, other) = (job(7, 0), job(7, 1));
    assert!(
        Job::from_bytes(&job.part_to_bytes(0..6)).unwrap_err().to_string().contains("only some of its rows")
    );
    let [first, middle, last] = [0..2, 2..3, 3..7].map(|rows| result(&job.part_to_bytes(rows)));
    assert_eq!(middle.manifest(), job.manifest());

    let stranger = result(&other.part_to_bytes(2..3));
    for wrong in [vec![], vec![&first, &last], vec![&first, &first], vec![&first, &stranger, &last]] {
        assert_eq!(JobResult::join(wrong.into_iter().cloned()).unwrap_err(), Error::Unrelated);
    }
    let file = JobResult::join([last, first, middle]).unwrap().to_bytes();
    assert!(file.len() < 2 * 20_000, "the signer is stored once");
    let joined = JobResult::from_bytes(&file).unwrap();
    assert_eq!(Vec::from_iter(joined.parts().iter().map(|part| part.rows())), [0..2, 2..3, 3..7]);
    assert!(joined.statements().eq(joined.parts().iter().map(|part| part.signature())));
    assert_eq!(KEYS.0.check_tag(&joined), Ok(()));
}

#[test]
fn inputs_must_make_the_rows() {
    let encrypt = |bits, rows| {
        Job::encrypt(&KEYS.0, millionaire(), &vec![false; bits], rows, &mut ChaCha20Rng::seed_from_u64(0))
            .unwrap_err()
    };
    assert!(matches!(encrypt(0, 0), Error::Rows { found: 0, .. }));
    assert!(matches!(encrypt(64, usize::MAX), Error::Rows { .. }));
    assert!(matches!(encrypt(64, 2), Error::Circuit(_)));
}
