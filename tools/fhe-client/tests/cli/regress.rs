//! `regress`, on files as people save them.

use serde_json::json;

use crate::sandbox::Sandbox;

/// price = 10 + 2·size − 0.5·age, exactly.
const CLEAN: &str = "size,age,price\n1.5,10,8\n2,4,12\n1200.25,7,2407\n0.004,0,10.008\n-3,1,3.5\n";

fn sandbox(csv: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("d.csv", csv);
    sandbox
}

#[test]
fn the_table_is_the_textbook_one() {
    // By hand: Sxx = 10, Sxy = 6, Syy = 6, so the slope is 0.6 and the residual sum of squares 2.4.
    let sandbox = sandbox("x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n");
    sandbox.ok("regress --csv d.csv --target y").says("5 contributions...not an enclave").prints(
        "Least squares fit of y (mean 4.000000) on 5 rows

              Estimate  Std. Error  t value  Pr(>|t|)      Mean
(Intercept)   2.200000     0.93808    2.345     0.101
x            0.6000000     0.28284    2.121     0.124  3.000000

Residual standard error: 0.89443 on 3 degrees of freedom
R-squared: 0.600000, adjusted R-squared: 0.466667
F-statistic: 4.5000 on 1 and 3 degrees of freedom, p-value: 0.124
",
    );
    assert_eq!(sandbox.files().len(), 1, "it left files behind");
}

#[test]
fn untidy_files_give_the_clean_fit() {
    let semicolons = CLEAN.replace(',', ";").replace('.', ",");
    for (csv, options) in [
        (CLEAN.to_owned(), ""),
        (
            format!(
                "\u{feff}Prices, 2024\r\n\r\n{}\r\n,,\r\n",
                CLEAN.replace('\n', "\r\n").replace("price", "Price")
            ),
            "",
        ),
        (semicolons.replace("1200,25", "1.200,25"), ""),
        (CLEAN.replace("1200.25", "\"1,200.25\"").replace("0.004", "4E-03").replace("-3", "−3"), ""),
        (CLEAN.replace("2407", "\"2,407\""), "--decimal-mark point"),
        (CLEAN.replace('\n', "\nAda,").trim_end_matches("Ada,").replace("size", "who,size"), "--ignore who"),
        (CLEAN.replace('\n', "\n7,").trim_end_matches("7,").replace("size", ",size"), ""),
        (CLEAN.replace('\n', ",x\n"), "--columns size,age"),
    ] {
        let fit = sandbox(&csv).ok(&format!("regress --csv d.csv --target price --json {options}")).json();
        let found = json!([fit["rows"], fit["intercept"], fit["coefficients"], fit["trust"]]);
        assert_eq!(found, json!([5, 10.0, { "size": 2.0, "age": -0.5 }, "local"]), "{csv}");
    }
    let piped = Sandbox::empty().run_with_input("regress --csv - --target price --json", CLEAN.as_bytes());
    assert_eq!(piped.exits(0).json()["intercept"], 10.0);
}

#[test]
fn bad_cells_and_hopeless_columns_are_named() {
    for (csv, cause) in [
        (CLEAN.replace(",4,", ",,"), "d.csv, line 3, column 'age' (row 2): the cell is empty"),
        (CLEAN.replace(",4,12", ",4"), "line 3, column 'price' (row 2): the cell is empty"),
        (CLEAN.replace(",7,", ",NaN,"), "line 4, column 'age' (row 3): 'NaN' is not a number"),
        (CLEAN.replace("2407", "\"2,407\""), "line 4, column 'price' (row 3): '2,407' is ambiguous"),
        ("x;price\n1,500;1\n2,250;2\n3;4\n".into(), "line 2, column 'x' (row 1): '1,500' is ambiguous"),
        ("x;price\n1.500;1,5\n2.250;2\n3;4\n".into(), "'1.500' is ambiguous"),
        ("x;price\n40;640\n75;1.200\n90;1.450\n".into(), "'1.200' is ambiguous"),
        ("x;price\n1;0.5\n2;1.250\n3;1,750\n4;2.5\n".into(), "'1,750' is ambiguous"),
        (
            "x;price\n1,5;1\n2.5;2\n3;4\n".into(),
            "line 3, column 'x' (row 2): '2.5' does not have this column's",
        ),
        (CLEAN.replace("price", "prize"), "there is no column 'price'...did you mean 'prize'"),
        (CLEAN.replace("size", "age"), "two columns are named 'age'"),
        ("x,k,price\n1,7,1\n2,7.0,2\n3,7,4\n4,7,4\n".into(), "the column 'k' is constant"),
        (
            "a,b,c,price\n1,5,6,1\n2,3,5,2\n3,9,12,4\n4,1,5,4\n5,5,10,0\n".into(),
            "'c' is collinear with 'a', 'b'",
        ),
        ("x,price\n1,2\n2,3\n".into(), "2 rows are too few"),
        ("x,price\n".into(), "has a header and no rows"),
        ("x,price\n1e-200,1\n2e-200,2\n3e-200,4\n".into(), "\"x\" could overflow"),
    ] {
        sandbox(csv).fails("regress --csv d.csv --target price", 1, cause);
    }
}

#[test]
fn rows_that_may_be_mistakes_are_pointed_out() {
    sandbox("x,y,who\n1,2,p\n\n2,5,q\n3,7,Subtotal\n4,9\n")
        .ok("regress --csv d.csv --target y --ignore who")
        .says("skipped empty rows, the first above line 4")
        .says("line 5 is labelled 'Subtotal'; took it as data")
        .says("line 6 has fewer cells than the header");
}

#[test]
fn any_number_of_threads_gives_the_same_fit() {
    let rows = (0..500_u64)
        .map(|i| format!("{},{}.{:06},{}\n", 1990 + i % 31, i * i % 97, i * 7919 % 999_983, i * i));
    let sandbox = sandbox(format!("year,dose,y\n{}", String::from_iter(rows)));
    let [one, three] =
        [1, 3].map(|threads| sandbox.ok(&format!("regress --csv d.csv --target y --threads {threads}")));
    assert!(one.stdout.contains("on 500 rows"));
    three.prints(&one.stdout);
}
