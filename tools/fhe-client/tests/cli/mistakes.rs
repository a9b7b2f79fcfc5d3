//! One transcript for each mistake that users make: the exit status, all of standard error, and nothing
//! on standard output or on the disk.

use crate::sandbox::{Sandbox, matches};

const FILES: [(&str, &str); 13] = [
    ("none.toml", "mrenclave = []\n"),
    ("rows.csv", "a,b\n1,2\n"),
    ("empty.csv", ""),
    ("header.csv", "a,b\n"),
    ("headless.csv", "1,2\n3,4\n"),
    ("misspelt.csv", "a,bb\n1,2\n"),
    ("twice.csv", "a,b,A\n1,2,3\n"),
    ("grouped.csv", "a;b\n1;2\n\n1,234;5\n"),
    ("split.csv", "a,b\n1,234,5\n"),
    ("gap.csv", "a,b\n1,\n"),
    ("book.xlsx", "PK\x03\x04"),
    ("typo.toml", "mrenclaves = []\n"),
    ("notes.txt", "Buy milk.\n"),
];

fn check(line: &str, status: i32, transcript: &str) {
    let sandbox = Sandbox::with_result();
    FILES.into_iter().for_each(|(name, text)| sandbox.write(name, text));
    let before = sandbox.files();
    let stderr = sandbox.run(line).exits(status).prints("").stderr;
    assert!(matches(stderr.trim_end(), transcript), "$ fhe-client {line}\n{stderr}");
    assert_eq!(sandbox.files(), before);
}

macro_rules! mistakes {
    ($($name:ident: $line:literal => $status:literal $($says:literal)+;)*) => {$(
        #[test]
        fn $name() {
            check($line, $status, &[$($says),+].join("\n"));
        }
    )*};
}

mistakes! {
    no_command: "" => 2
        "Runs programs on encrypted inputs...Commands:...Example:...";
    misspelt_command: "encrpyt" => 2
        "error: unrecognized subcommand 'encrpyt'...'encrypt'...";
    misspelt_builtin: "run milionaire a=1 b=2" => 1
        "error: there is no file or built-in program named milionaire"
        "hint: did you mean 'millionaire'?";
    missing_program_file: "compile auction.rs" => 1
        "error: there is no file or built-in program named auction.rs"
        "hint: the built-ins are millionaire, add, ...";
    program_left_out: "run a=1 b=2" => 2
        "error: 'a=1' is an input, and no program comes before it"
        "hint: name a file first, or one of the built-ins: millionaire, ...";
    folder_as_program: "compile keys" => 1
        "error: cannot read keys: ...";
    prose_as_program: "compile notes.txt" => 1
        "error: ...notes.txt:1...syntax error...";
    cycles_for_a_compiled_circuit: "run circuit a=1 b=2 --cycles 3" => 2
        "error: --cycles does not apply to a compiled circuit"
        "hint: give it where the source file is compiled";

    missing_input: "run millionaire a=1" => 2
        "error: there is no value for b"
        "hint: give each input as NAME=VALUE, or use --csv; the program takes a: i32, b: i32";
    unknown_input: "run millionaire a=1 b=2 c=3" => 2
        "error: the program has no input named 'c'"
        "hint: the program takes a: i32, b: i32";
    repeated_input: "run millionaire a=1 b=2 a=3" => 2
        "error: the input 'a' is given twice";
    spaces_around_the_equals_sign: "run millionaire a = 1" => 2
        "error: 'a' is not of the form NAME=VALUE"
        "hint: leave no spaces in it; the program takes a: i32, b: i32";
    value_out_of_range: "run millionaire a=2147483648 b=2" => 2
        "error: input 'a': '2147483648' is out of range for i32, which holds -2147483648 to 2147483647";
    negative_for_unsigned: "run add a=-1 b=2" => 2
        "error: input 'a': '-1' is out of range for u32, which holds 0 to 4294967295";
    thousands_commas: "run millionaire a=1,000,000 b=2" => 2
        "error: input 'a': '1,000,000' is ambiguous: a mark in it may group thousands, or not"
        "hint: write the digits alone, or group them with underscores, like 1_234";
    fraction: "run millionaire a=9.99 b=2" => 2
        "error: input 'a': '9.99' is not a whole number"
        "hint: programs work on integers: scale the values, such as from dollars to cents";
    unset_shell_variable: "run millionaire a= b=2" => 2
        "error: input 'a': there is no value"
        "hint: it takes a value of type i32";

    csv_without_its_flag: "run add rows.csv" => 2
        "error: 'rows.csv' is not of the form NAME=VALUE"
        "hint: to take the inputs from that file, write --csv rows.csv";
    csv_missing: "run add --csv nowhere.csv" => 1
        "error: cannot read nowhere.csv: ...";
    csv_empty: "run add --csv empty.csv" => 1
        "error: empty.csv is empty";
    csv_without_rows: "run add --csv header.csv" => 1
        "error: header.csv has a header and no rows";
    csv_without_header: "run add --csv headless.csv" => 1
        "error: headless.csv has no column for a, b; its header has '1', '2'"
        "hint: the header names the inputs; the program takes a: u32, b: u32";
    csv_misspelt_column: "run add --csv misspelt.csv" => 1
        "error: misspelt.csv has no column for b; its header has 'a', 'bb'"
        "hint: the header names the inputs; the program takes a: u32, b: u32";
    csv_column_twice: "run add --csv twice.csv" => 1
        "error: twice.csv: the input 'A' is given twice"
        "hint: give each input in one column, or as NAME=VALUE, not both";
    csv_and_argument_clash: "run add --csv rows.csv b=5" => 1
        "error: rows.csv: the input 'b' is given twice"
        "hint: give each input in one column, or as NAME=VALUE, not both";
    csv_ambiguous_number: "run add --csv grouped.csv" => 1
        "error: grouped.csv, line 4, column 'a': '1,234' is ambiguous: a mark in it may group thousands, or not"
        "hint: write the digits alone, or group them with underscores, like 1_234";
    csv_number_split_by_its_comma: "run add --csv split.csv" => 1
        "error: split.csv, line 2: '1,234,5' has 3 cells, and the header names 2 columns"
        "hint: write numbers without commas, like 1234, and put a list in quotes, like \"1,2,3\"";
    csv_empty_cell: "run add --csv gap.csv" => 1
        "error: gap.csv, line 2, column 'b': there is no value"
        "hint: it takes a value of type u32";
    secret_key_as_csv: "run add --csv keys/secret.key" => 1
        "error: keys/secret.key: this is a secret key, not text";
    workbook_as_csv: "run add --csv book.xlsx" => 1
        "error: book.xlsx: this is a workbook or an archive, not text; unpack it, or ...save it as CSV";

    encrypt_before_keygen: "encrypt add a=1 b=2 --keys new -o out" => 1
        "error: there is no secret.key in new"
        "hint: name the folder of your keys with --keys, or make keys with 'fhe-client keygen'";
    key_file_as_folder: "decrypt result --keys keys/secret.key" => 2
        "error: keys/secret.key is not a folder"
        "hint: give --keys the folder that holds the keys";
    unknown_parameter_set: "keygen --params fast" => 2
        "error: invalid value 'fast'...choose default, tfhe-2020 or tfhe-2016...";

    output_left_out: "encrypt add a=1 b=2 --keys keys" => 2
        "error: the following required arguments were not provided:...--output <JOB>...";
    output_exists: "compile add -o circuit" => 1
        "error: circuit already exists"
        "hint: add --force to overwrite it";
    output_over_a_key: "compile add -o keys/secret.key --force" => 1
        "error: keys/secret.key holds a key"
        "hint: give -o another name";
    output_over_the_input: "submit job --local --keys keys -o ./job --force" => 1
        "error: ./job is also an input of this command"
        "hint: give -o another name";
    output_is_a_folder: "compile add -o keys --force" => 1
        "error: keys is a folder"
        "hint: give -o the name of a file";
    output_in_a_missing_folder: "submit job --local --keys keys -o nowhere/out" => 1
        "error: cannot write nowhere/out: ...";

    decrypting_the_job: "decrypt job --keys keys" => 1
        "error: job: the file is a job, and a result is needed here"
        "hint: 'fhe-client submit' turns a job into a result";
    inspecting_a_stranger: "inspect notes.txt" => 1
        "error: notes.txt: the file is not a Glovebox file, or its first bytes are damaged";

    submit_to_nowhere: "submit job --keys keys -o out" => 2
        "error: the following required arguments were not provided:...--server <URL>|--local...";
    server_and_local: "run add a=1 b=2 --local --server URL" => 2
        "error: the argument '--local' cannot be used with '--server <URL>'...";
    server_without_trust: "run add a=1 b=2 --server URL" => 2
        "error: --server needs --policy or --pin, to tell the right server from an impostor"
        "hint: give --policy FILE for an enclave, or --pin FILE with the server's certificate";
    server_without_a_host: "attest --server https:// --policy none.toml" => 2
        "error: \"https://\" is not a server's address: ...write https://HOST:PORT";
    policy_without_server: "run add a=1 b=2 --policy typo.toml" => 2
        "error: --policy, --pin and --token-file need --server"
        "hint: add --server https://HOST:PORT, or leave them out to run on this machine";
    misspelt_policy_key: "verify job result --policy typo.toml" => 1
        "error: typo.toml: line 1 of the policy: unknown field `mrenclaves`...";
    pin_without_a_certificate: "verify job result --pin notes.txt" => 1
        "error: notes.txt: ...certificate...";
    quote_without_collateral: "attest --quote job --policy typo.toml" => 2
        "error: the following required arguments were not provided:...--collateral <FILE>...";
    no_threads: "run add a=1 b=2 --threads 0" => 2
        "error: invalid value '0' for '--threads <N>'...";
}
