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
    let tables: [&[u8]; 21] = [
        b",Unnamed: 0,x,y\n0,0,1.5,-2\n1,1,1200,4.25\n2,2,3,5\n",
        b",,x,y\n0,0,1.5,-2\n0,1,1200,4.25\n1,0,3,5\n",
        b"x y\n1 1.5 -2\n2 1200 4.25\n3 3 5\n",
        b"x,Plot_ID,y\n1.5,907,-2\n1200,14,4.25\n3,255,5\n",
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
        ("x,y\n1,2\n3,oops\n5,6\n", "line 3, column 2 holds \"oops\""),
        ("x,y\n,2\n3,4\n5,6\n", "line 2, column 1 is empty"),
        (&(0..20).map(|row| format!("{},0.{row}\n", 101 + row)).collect::<String>(), "column 1 counts up"),
        ("1,oops\n3,4\n5,6\n", "line 1"),
        ("x,y\n1,2\n\n3,\n5,6\n", "line 4, column 2 is empty"),
        ("x,y\n1,2\nNaN,4\n", "line 3, column 1"),
        ("1,2\n3,4,5\n6,7\n", "line 2 has 3 cells"),
        ("a;b\n1,234;2\n", "--decimal"),
        ("value\n1,5\n2,25\n", "decimal commas"),
        ("name,x\na,1\nb,2\nTotal,3\n", "line 4 looks like a row of totals"),
        ("x\n1\n\"\"\n3\n", "line 3, column 1 is empty"),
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
    scratch.refuses("assign table.csv --columns 1,2 --codebook centres.csv -o out.csv", "order them with --columns");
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
