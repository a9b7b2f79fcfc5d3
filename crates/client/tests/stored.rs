//! Files that earlier releases wrote still mean what they meant. Never regenerate them; add a folder.

use glovebox_attest::{Certificate, Verifier};
use glovebox_client::verify;
use glovebox_wire::{CircuitFile, Job, JobResult, Mode, Outline, RefreshKeyFile, SecretKeyFile};

/// The millionaires, for the rows (3, -5) and (7, 7), run in two parts under a throwaway key.
#[test]
fn version_1_is_read_verified_and_decrypted() {
    let circuit = CircuitFile::from_bytes(include_bytes!("files/v1/millionaire.circuit")).unwrap();
    let job = Job::from_bytes(include_bytes!("files/v1/millionaire.job")).unwrap();
    let result = JobResult::from_bytes(include_bytes!("files/v1/millionaire.result")).unwrap();
    let secret = SecretKeyFile::from_bytes(include_bytes!("files/v1/secret.key")).unwrap();
    let signer = Certificate::parse_all(include_bytes!("files/v1/server.pem")).unwrap().remove(0);

    assert_eq!(job.manifest().circuit, circuit.digest());
    // A replica's part carries a proof. Its file ends with its digest.
    let part = job.part_to_bytes(1..2);
    assert_eq!(part.last_chunk(), Some(&0x607d_6040_f323_e7cc_u64.to_be_bytes()));
    let verified = verify(result, &Verifier::new().pin(signer), 0).unwrap();
    verified.check_job(&job).unwrap();
    let rows = verified.decrypt(&secret).unwrap();
    assert!(rows.iter().map(|row| &row.outputs).eq([[true, false, false], [false, false, true]].iter()));
}

/// The same rows, under a throwaway key for masked refresh.
#[test]
fn version_1_of_masked_refresh_is_read_verified_and_decrypted() {
    let job = Job::from_bytes(include_bytes!("files/v1/masked/millionaire.job")).unwrap();
    let result = JobResult::from_bytes(include_bytes!("files/v1/masked/millionaire.result")).unwrap();
    let secret = SecretKeyFile::from_bytes(include_bytes!("files/v1/masked/secret.key")).unwrap();
    let shared = RefreshKeyFile::from_bytes(include_bytes!("files/v1/masked/refresh.secret")).unwrap();
    let signer = Certificate::parse_all(include_bytes!("files/v1/server.pem")).unwrap().remove(0);

    assert_eq!((job.manifest().mode, secret.mode()), (Mode::MaskedRefresh, Mode::MaskedRefresh));
    let part = Outline::read(&job.to_bytes()).unwrap().decode().unwrap();
    shared.check_tag(&part.assignment).unwrap();
    let rows = verify(result, &Verifier::new().pin(signer), 0).unwrap().decrypt(&secret).unwrap();
    assert!(rows.iter().map(|row| &row.outputs).eq([[true, false, false], [false, false, true]].iter()));
}

/// `both(a, b)`, where alice sent true and the owner true, under a throwaway key.
#[test]
fn version_1_of_a_room_is_read_verified_and_decrypted() {
    use glovebox_wire::PublicKeyFile;
    use glovebox_wire::room::{Input, Invitation, RoomFile, RoomResult};

    let read =
        |name| std::fs::read(format!("{}/tests/files/v1/room/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let secret = SecretKeyFile::from_bytes(&read("room.key")).unwrap();
    let public = PublicKeyFile::from_bytes(&read("public.key")).unwrap();
    let room = RoomFile::from_bytes(&read("both.room")).unwrap();
    let invitation = Invitation::from_bytes(&read("alice.invitation")).unwrap();
    let input = Input::from_bytes(&read("alice.input")).unwrap();
    let file = RoomResult::from_bytes(&read("room.result")).unwrap();
    let signer = Certificate::parse_all(&read("server.pem")).unwrap().remove(0);

    assert_eq!((room.terms().digest(), invitation.room()), (file.room.terms, file.room));
    assert_eq!(room.terms().seat_of(&invitation.pass()), Some(1));
    assert_eq!(room.ports()[1][0].name, "a");
    let verified = verify(file.result.clone(), &Verifier::new().pin(signer), 0).unwrap();
    assert_eq!(verified.check_input(&file, input.digest()).unwrap(), 1);
    assert_eq!(verified.decrypt(&secret).unwrap()[0].outputs, [true]);

    let rng = &mut <rand_chacha::ChaCha20Rng as rand_chacha::rand_core::SeedableRng>::seed_from_u64(1);
    for bits in [input.into_bits(), public.key().encrypt_bits(&[true], rng)] {
        assert!((bits.expand(0).phase(secret.expose()).unwrap() - 0.125).abs() < 1e-6);
    }
}
