use ndarray::{Array2, array};

use crate::scratch::Scratch;

/// With as many codevectors as rows, the codebook is the table.
fn read(text: impl AsRef<[u8]>, options: &str) -> Array2<f64> {
    let scratch = Scratch::new();
    scratch.write("table.csv", text);
    scratch.json(&format!("train table.csv -k 100 -o out.npy {options}"));
    scratch.load("out.npy")
}

#[test]
fn tables_as_people_save_them() {
    let utf16: Vec<u8> =
        "\u{feff}x\ty\r\n1.5\t-2\r\n1200\t4.25\r\n3\t5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let tables: [&[u8]; 32] = [
        b",Unnamed: 0,x,y\n0,0,1.5,-2\n1,1,1200,4.25\n2,2,3,5\n",
        b",,x,y\n0,0,1.5,-2\n0,1,1200,4.25\n1,0,3,5\n",
        b"x y\n1 1.5 -2\n2 1200 4.25\n3 3 5\n",
        b"x,Plot_ID,y\n1.5,907,-2\n1200,14,4.25\n3,255,5\n",
        b"x,Zip Code,y\n1.5,90210,-2\n1200,10001,4.25\n3,10001,5\n",
        b"joined,x,y\n20240131,1.5,-2\n19991201,1200,4.25\n20240131,3,5\n",
        b"a,x,y,Phone\nA,1.5,-2,+44 20 7074 7838\nB,1200,4.25,+44 20 7111 1757\nC,3,5,+44 20 7148 9676\n",
        b"A,1.5,-2,+44 20 7074 7838\nB,1200,4.25,+44 20 7111 1757\nC,3,5,+44 20 7148 9676\n",
        b"x\ty\tday of joining\n1.5\t-2\t3 Jan 2020\n1200\t4.25\t19 Mar 2011\n3\t5\t7 Feb 2019\n",
        b"1.5\t-2\t3 Jan 2020\n1200\t4.25\t19 Mar 2011\n3\t5\t7 Feb 2019\n",
        b"x\ty\tcall\n1.5\t-2\t20 7074 7838\n1200\t4.25\t20 7111 1757\n3\t5\t20 7148 9676\n",
        b"Lee, Ann;N;W;X;1,5;-2,0\nWu, Bo;N;E;X;1200,0;4,25\nRoy, Al;S;E;X;3,0;5,0\n",
        b"home,x,y\n12 Main Street,1.5,-2\n7 Main Street,1200,4.25\n90 Main Street,3,5\n",
        b"Berlin 1,5 -2,0\nBonn 1200,0 4,25\nUlm 3,0 5,0\n",
        b"Survey, wave two, north\nx y\n1,5 -2,0\n1200,0 4,25\n3,0 5,0\n",
        b",0,1\n0,1.5,-2\n1,1200,4.25\n2,3,5\n",
        b"1.5,-2\n1200,4.25\n3,5",
        b"\xEF\xBB\xBFx,y\r\n1.5,-2\r\n\r\n1200,4.25\r\n3,5\r\n,\r\n",
        b"Survey of 2024\n\nx;y\n1,5;-2\n1.200,0;4,25\n3;5\n",
        b"Survey,2024,\nx,y\n1.5,-2,\n1200,4.25,\n3,5,\n",
        b"sep=;\nx;y\n1,5;-2\n1200;4,25\n3;5\n",
        b"   1.5    -2\n 1.2e3  4.25\n     3    +5\n",
        b"# x y\n1.5 -2\n1200 4.25\n3 5\n",
        b"1,5 -2\n1200 4,25\n3 5\n",
        b"x , y\r1.5 , -2\r1200 , 4.25\r3 , 5\r",
        b"\"x\",\"y\"\n\"1.5\",\"-2\"\n\"1,200\",\"4.25\"\n\"3\",\"5\"\n",
        b"city,x,y\n\"M\xFCnster,\nWest\",1.5,-2\nNew York,1200,4.25\n# 3,3,5\n",
        b",x,y\n0,1.5,-2\n1,1200,4.25\n2,3,5\n",
        b"0,1\n1.5,-2\n1200,4.25\n3,5\n",
        b"x|y\n1.5|-2\n1200|4.25\n3|5\n",
        "x;y\n1,5;\u{2212}2\n1\u{a0}200;4,25\n3;5\n".as_bytes(),
        &utf16,
    ];
    for table in tables {
        assert_eq!(
            read(table, ""),
            array![[1.5, -2.0], [1200.0, 4.25], [3.0, 5.0]],
            "{}",
            String::from_utf8_lossy(table)
        );
    }
    assert_eq!(read("a;b\n1,234;2\n", "--decimal comma"), array![[1.234, 2.0]]);
    assert_eq!(read("id,X,y\n7,1,2\n", "--columns y,x"), array![[2.0, 1.0]]);
}

#[test]
fn a_header_of_numbers_is_never_taken_for_a_vector() {
    let scratch = Scratch::new();
    let spectra: String = (1..=9).map(|row| format!("0.{row},0.5,0.1{row}\n")).collect();
    let tables = [
        ("country,2019,2020\nA,5000,700\nB,30,4100\n".into(), 2),
        ("Reflectance\nsample,400,410,420\na,300,900,500\nb,700,100,600\n".into(), 2),
        ("0,1,2\n5,3,9\n7,7,1\n".into(), 2),
        ("0\n1.5\n2.25\n".into(), 2),
        (format!("490,560,665\n{spectra}"), 9),
    ];
    for (table, vectors) in tables {
        scratch.write("table.csv", &table);
        scratch.refuses("train table.csv -k 1", "--header yes or --header no");
        assert_eq!(scratch.json("train table.csv -k 1 --header yes")["vectors"], vectors, "{table}");
        assert_eq!(scratch.json("train table.csv -k 1 --header no")["vectors"], vectors + 1, "{table}");
    }
    assert_eq!(read("depth,400,410\n1,2,4\n1,2,4\n", "--header yes"), array![[1.0, 2.0, 4.0]]);
    assert_eq!(read("x,y\n0,1\n", "--header yes"), array![[0.0, 1.0]]);
    assert_eq!(read("1,2,3\n4,5,6\n", "").nrows(), 2);
}

#[test]
fn doubtful_tables_name_their_cause() {
    let scratch = Scratch::new();
    let cases = [
        ("x,y\n1,2\n3,oops\n5,6\n", "line 3, column 2 (\"y\") holds \"oops\""),
        ("x,y\n,2\n3,4\n5,6\n", "line 2, column 1 (\"x\") is empty"),
        ("1,oops\n3,4\n5,6\n", "line 1"),
        ("x,y\n1,2\n\n3,\n5,6\n", "line 4, column 2 (\"y\") is empty"),
        ("x,y\n1,2\nNaN,4\n", "line 3, column 1"),
        ("1,2\n3,4,5\n6,7\n", "line 2 has 3 cells"),
        ("a;b\n1,234;2\n", "--decimal"),
        ("value\n1,5\n2,25\n", "decimal commas"),
        ("name,x\na,1\nb,2\nTotal,3\n", "line 4 is the sum of other rows"),
        ("x\n1\n\"\"\n3\n", "line 3, column 1 (\"x\") is empty"),
        ("only,words\n", "holds no numbers"),
    ];
    for (table, cause) in cases {
        scratch.write("table.csv", table);
        scratch.refuses("train table.csv -k 1", cause);
    }
    scratch.write("table.csv", "1,".repeat(5 << 20));
    scratch.refuses("train table.csv -k 1", "longer than the limit");
}

#[test]
fn outputs_have_a_header_if_the_input_has() {
    let scratch = Scratch::new();
    scratch.write("table.csv", "height,\"weight, kg\",=cmd()\n1,5,0\n2,7,0\n");
    scratch.json("train table.csv --columns 2,1,3 -k 2 -o centres.csv --labels labels.csv");
    assert_eq!(scratch.read("centres.csv"), b"\"weight, kg\",height,'=cmd()\n5.0,1.0,0.0\n7.0,2.0,0.0\n");
    assert_eq!(scratch.read("labels.csv"), b"label\n0\n1\n");
    scratch.json("train table.csv --columns 2,1 -k 2 -o centres.csv");
    assert_eq!(scratch.json("assign table.csv --columns 1,2 --codebook centres.csv -o out.csv")["mse"], 0.0);
}

#[test]
fn long_tables_are_read_across_their_chunks() {
    let (scratch, rows) = (Scratch::new(), 400_000);
    let text: String = (0..rows).map(|row| format!("\"row\r\n{row} of many\",{},{row}\r\n", row % 2)).collect();
    scratch.write("long.csv", &text);
    assert_eq!(scratch.json("train long.csv --columns 2,3 -k 1 -o mean.npy")["vectors"], rows);
    assert!(
        (scratch.load::<f64, ndarray::Ix2>("mean.npy") - array![[0.5, 199_999.5]])
            .iter()
            .all(|error| error.abs() < 1e-6)
    );
    scratch.write("long.csv", text + "end,1,x\r\n");
    scratch.refuses("assign long.csv --columns 2,3 --codebook mean.npy -o labels.npy", "line 800001, column 3");
}

#[test]
fn a_line_with_the_shape_of_a_row_is_never_dropped() {
    let scratch = Scratch::new();
    let cases = [
        ("name,age,income\nAnn,31,\nBob,45,5200\nCy,28,4100\nDi,50,900\n", "line 2, column 3 (\"income\") is empty"),
        ("name,age,income\nAnn,,\nBob,45,5200\nCy,28,4100\nDi,50,900\n", "line 2, column 2 (\"age\") is empty"),
        ("name;age;income\nAnn;n/a;n/a\nBob;45;5200\nCy;28;4100\nDi;50;900\n", "line 2, column 2 (\"age\")"),
        ("name,age,income\nBob,45,5200\nCy,28,4100\nDi,50,900\n#4,7,\n", "line 5, column 3"),
        ("name,x,y\nAnn,1,2\n#2 Bob,,\nCy,3,4\nDi,10,20\n", "line 3, column 2"),
        ("x,y\n1,2\n#N/A,#DIV/0!\n3,4\n10,20\n", "line 3, column 1"),
        ("x\n#N/A\n1\n3\n10\n", "line 2, column 1"),
    ];
    for (table, cause) in cases {
        scratch.write("table.csv", table);
        scratch.refuses("train table.csv -k 1", cause);
        let line = cause[5..6].to_owned();
        scratch.refuses("train table.csv -k 1", &format!("--skip {line}"));
        assert_eq!(scratch.json(&format!("train table.csv -k 1 --skip {line}"))["vectors"], 3);
    }
}

#[test]
fn every_word_vector_counts_whatever_its_token() {
    let scratch = Scratch::new();
    let mut rng = fastrand::Rng::with_seed(1);
    let tokens = ["#", "the", "##ing", "\"", "total", ",", "7", "Total", ";", "\"a", "nan", "sum", "of", "b\"", "mean"];
    let mut row =
        |token: &str| format!("{token}{}\n", (0..8).map(|_| format!(" {:.4}", rng.f64() - 0.5)).collect::<String>());
    for first in 0..tokens.len() {
        let rows: String = tokens.iter().cycle().skip(first).take(tokens.len()).map(|token| row(token)).collect();
        for top in ["", "15 8\n"] {
            scratch.write("words.txt", format!("{top}{rows}"));
            let summary = scratch.json("train words.txt -k 2");
            assert_eq!((&summary["vectors"], &summary["dimensions"]), (&15.into(), &8.into()), "{top}{rows}");
        }
    }
}

#[test]
fn totals_are_known_by_their_numbers_and_can_be_kept_or_left_out() {
    let scratch = Scratch::new();
    let rows = "a,1,20\nb,2,31\nTotal,7,5\nd,4,12\ne,6,9\n";
    scratch.write("table.csv", format!("name,x,y\n{rows}"));
    assert_eq!(scratch.json("train table.csv -k 1")["vectors"], 5);
    for (table, line) in [(format!("name,x,y\n{rows}Summe,20,77\n"), 7), (format!("name,x,y\nAll,20,77\n{rows}"), 2)] {
        scratch.write("table.csv", table);
        scratch.refuses("train table.csv -k 1", &format!("--skip {line}, or keep it with --no-totals"));
        assert_eq!(scratch.json(&format!("train table.csv -k 1 --skip {line}"))["vectors"], 5);
        assert_eq!(scratch.json("train table.csv -k 1 --no-totals")["vectors"], 6);
    }
}

#[test]
fn quotes_work_under_every_separator() {
    for separator in [",", ";", "\t", "|", " "] {
        let table = "\"the_name\"_\"x\"_y\n\"New_York\"_1.5_\"-2\"\n\"a \"\"b\"\"_c\"_3_5\n".replace('_', separator);
        assert_eq!(read(&table, ""), array![[1.5, -2.0], [3.0, 5.0]], "{table}");
    }
}

#[test]
fn our_own_codebooks_always_read_back() {
    let scratch = Scratch::new();
    let rows = |count: usize, row: fn(f64) -> String| (0..count).map(|at| row(at as f64) + "\n").collect::<String>();
    let tables = [
        format!("2019,2020,2021\n{}", rows(30, |at| format!("{at}.5,0.25,{}", -at))),
        rows(25, |at| format!("{},{}", at + 1.0, at * at * 0.37)),
        "1,2\n2,3\n4,1\n3,3\n5,9\n15,18\n".into(),
        "0,1,2\n0.5,7,3\n9.5,2,4\n".into(),
    ];
    for table in tables {
        let values: Vec<f64> = table.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect();
        let count = table.lines().count();
        scratch.save("in.npy", &Array2::from_shape_vec((count, values.len() / count), values).unwrap());
        for name in ["book.csv", "book.tsv", "book.txt"] {
            scratch.json(&format!("train in.npy -k {count} -o {name}"));
            let summary = scratch.json(&format!("assign in.npy --codebook {name} -o labels.npy"));
            assert_eq!((&summary["size"], &summary["mse"]), (&count.into(), &0.0.into()), "{table}");
        }
    }
}

#[test]
fn the_fast_path_reads_what_the_general_one_does() {
    let mut rng = fastrand::Rng::with_seed(3);
    for separator in [",", "\t", " "] {
        let mut cell = || match rng.u8(..4) {
            0 => format!("{:e}", rng.f64() - 0.5),
            1 => format!("+{}", rng.u32(..)),
            _ => format!("{}", 1e3 * rng.f64()),
        };
        let table: String = (0..90).map(|_| [cell(), cell(), cell()].join(separator) + "\r\n").collect();
        // Skipping a line, even one that is not there, takes the general path.
        assert_eq!(read(&table, ""), read(&table, "--skip 999"));
    }
}

#[test]
fn a_first_row_is_not_lost_to_the_header() {
    let expected = array![[1.5, 2.0], [3.0, 4.0], [10.0, 20.0]];
    for top in ["#a,b\n1.5,2\n3,4\n10,20\n", "# a,b\n1.5,2\n3,4\n10,20\n", "# made today\n# a b\n1.5 2\n3 4\n10 20\n"] {
        for options in ["", "--header yes", "--columns 1,b"] {
            assert_eq!(read(top, options), expected, "{top} {options}");
        }
    }
    assert_eq!(read("0.15D+01 2.0D+00\n3 4\n10 20\n", ""), expected);
    let scratch = Scratch::new();
    for table in ["NA,NA\n1,2\n3,4\n", "?,?\n1,2\n3,4\n", "#N/A\n1\n3\n"] {
        scratch.write("table.csv", table);
        scratch.refuses("train table.csv -k 1", "line 1");
    }
    scratch.write("table.csv", "x\n1\n\n3\n10\n");
    assert!(scratch.json("train table.csv -k 1")["notices"].to_string().contains("get no label"));
}

#[test]
fn a_vector_within_a_cell_never_loses_its_ends() {
    let scratch = Scratch::new();
    let rows = ["town;48.5,9.5", "doc\t63.4,27.5,5.0", "doc,0.5 1.5 2.5", "doc,\"[0.5 1.5 2.5]\"", "0.5 1.5 2.5;doc"];
    for row in rows {
        scratch.write("table.csv", format!("{row}\n").repeat(3));
        scratch.refuses("train table.csv -k 1", "two kinds of separator");
    }
}

#[test]
fn each_column_has_its_own_decimal_mark() {
    let rows = "2.807,54,\"1,5\"\n3.001,20,red\n4.250,31,blue\n";
    assert_eq!(read(format!("weight,height,tags\n{rows}"), "").column(0), array![2.807, 3.001, 4.25]);
    assert_eq!(read("a;b\n1,5;2.25\n3,25;0.5\n", ""), array![[1.5, 2.25], [3.25, 0.5]]);
    assert_eq!(read("a;b\n1,5;2.250\n3,25;700\n", ""), array![[1.5, 2250.0], [3.25, 700.0]]);
}

#[test]
fn an_unusual_form_is_announced_and_can_be_given() {
    let scratch = Scratch::new();
    scratch.write("table.csv", b"Titel\nAlter;Gr\xF6\xDFe\n31;1,5\n45;2,25\n");
    let summary = scratch.json("train table.csv -k 1 --columns Größe --table out.csv");
    let announced = "semicolons between its cells and decimal commas and its header on line 2";
    assert!(summary["notices"].to_string().contains(announced), "{summary}");
    assert_eq!(scratch.read("out.csv"), b"Alter;Gr\xF6\xDFe;cluster\n31;1,5;0\n45;2,25;0\n");
    assert_eq!(read("1 000\n2 500\n7 250\n", "--separator semicolon"), array![[1000.0], [2500.0], [7250.0]]);
}
