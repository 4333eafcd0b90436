"""The same table gives the same matrix, however it was saved."""

import csv
import gzip
import io
import json
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from app.errors import InvalidData
from tests.tables.samples import HEADER, KINDS, csv_text, dense, plant_rows, saved

ROWS = plant_rows()
CLEAN = csv_text()
TYPED = [[key, float(a), float(b), tint, kind or None] for key, a, b, tint, kind in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in TYPED]
FRAME = pl.DataFrame(RECORDS)
OPTIONS = {"target": "kind", "id_column": "id"}


def workbook(*sheets, top=0, left=0):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, row)
    return file.getvalue()


def r_export():
    rows = [[f'"{n}"', f'"{r[0]}"', *r[1:4], r[4] or "NA"] for n, r in enumerate(ROWS, 1)]
    return csv_text(rows, ['""', *HEADER])


def typed_by_hand():
    rows = [[key, f" {a}", f"{b} ", tint, kind] for key, a, b, tint, kind in ROWS]
    rows[0][3], rows[3][3], rows[4][4] = "PALE", " Dark.", "süß "
    return csv_text(rows, ["ID", " Height", "mass ", "Tint", "KIND"])


TOTAL = ["Total", round(sum(row[1] for row in TYPED), 2), "", "", ""]
SAME = {
    "european excel": csv_text(separator=";", end="\r\n").replace(".", ",").encode("cp1252"),
    "unicode text": csv_text(separator="\t", end="\r\n").encode("utf-16"),
    "old mac": csv_text(end="\r"),
    "pipes": csv_text(separator="|"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title and blank rows": "\ufeffSurvey,,,,\n,,,,\n" + CLEAN.replace("\n0020", "\n,,,,\n \n0020"),
    "export details": "Made by,the lab\nOn,2024-05-06\n\n" + CLEAN,
    "group names": "Size,,,Looks,\n" + CLEAN,
    "sep line": "sep=;\n" + csv_text(separator=";"),
    "totals": csv_text([*ROWS, TOTAL]),
    "short unlabeled rows": CLEAN.replace(",\n", "\n"),
    "trailing separator": csv_text(end=",\n"),
    "trailing separator on rows alone": ",".join(HEADER) + "\n" + csv_text(header=None, end=",\n"),
    "quotes after spaces": csv_text([[f' "{cell}"' for cell in row] for row in ROWS]),
    "r export": r_export(),
    "typed by hand": typed_by_hand(),
    "json body": RECORDS,
    "json": json.dumps(RECORDS, indent=2),
    "json under a key": json.dumps({"count": 30, "rows": RECORDS}),
    "json columns": json.dumps(FRAME.to_dict(as_series=False)),
    "json split": json.dumps({"columns": HEADER, "index": [0], "data": TYPED}),
    "json by index": json.dumps({s.name: dict(enumerate(s)) for s in FRAME}),
    "json with NaN": json.dumps(RECORDS).replace("null", "NaN"),
    "json lines": FRAME.write_ndjson() + " \n",
    "parquet": saved(FRAME.write_parquet),
    "parquet categories": saved(FRAME.cast({"tint": pl.Categorical}).write_parquet),
    "xlsx": workbook([HEADER, *TYPED]),
    "xlsx of text": workbook([HEADER, *ROWS]),
    "xlsx after notes": workbook(
        [["Notes"], ["None"]], [["Plants"], HEADER, *TYPED], top=2, left=1
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_of_a_table_fits_and_predicts_alike(read, form):
    clean, other = read(CLEAN, **OPTIONS), read(SAME[form], **OPTIONS)
    assert np.array_equal(other.X, clean.X)
    assert other.labels == clean.labels
    assert other.table.row_ids() == clean.table.row_ids()
    assert np.array_equal(clean.encode(SAME[form]).X, clean.X)
    assert np.array_equal(other.encode(CLEAN).X, clean.X)


def test_a_clean_file_is_read_as_it_stands(read):
    result = read(CLEAN, **OPTIONS)
    report = result.dataset.report()
    assert report["data"] == {"labeled": 12, "unlabeled": 18}
    assert (report["classes"], report["class_counts"]) == (sorted(KINDS), [4, 4, 4])
    assert result.types == {"height": "number", "mass": "number", "tint": "category"}
    assert result.table.row_ids()[:2] == ["0001", "0002"]
    assert result.X[0] == pytest.approx([*TYPED[0][1:3], 0, 1])
    assert not result.warnings


@pytest.mark.parametrize(
    ("form", "code"),
    [
        ("r export", "missing-labels"),
        ("typed by hand", "merged-labels"),
        ("totals", "totals-row"),
        ("export details", "title-rows"),
        ("xlsx after notes", "other-sheets"),
    ],
)
def test_what_was_set_aside_is_reported(read, form, code):
    assert code in read(SAME[form], **OPTIONS).warnings


def test_an_unnamed_row_counter_is_reported(read):
    assert "row counter" in read(r_export(), **OPTIONS).left_out["column 1"]


@pytest.mark.parametrize("end", ["\n", ",\n"])
@pytest.mark.parametrize("row", [0, 5, 29])
def test_an_extra_cell_is_refused_by_line(read, row, end):
    rows = plant_rows()
    rows[row].append("stray")
    with pytest.raises(InvalidData, match=f"line {row + 2}\\b.*'stray'.*extra cell"):
        read(csv_text(rows, end=end), **OPTIONS)


def test_line_numbers_count_titles_blank_lines_and_breaks_in_cells(read):
    rows = plant_rows()
    rows[1][3], rows[9][1] = '"two\nlines"', "6.o1"
    text = "Survey\n\n" + csv_text(rows).replace("\n0005", "\n\n0005")
    line = next(n for n, cells in enumerate(text.split("\n"), 1) if "6.o1" in cells)
    with pytest.raises(InvalidData, match=f"upload, line {line}, column 'height': '6.o1'"):
        read(text, **OPTIONS)


def test_an_unclosed_quote_is_refused_rather_than_swallowing_rows(read):
    with pytest.raises(InvalidData, match=r"line 4: a quoted cell is not closed"):
        read(CLEAN.replace("0003", '"0003'), **OPTIONS)


def test_stray_quotes_are_text(read):
    assert read('v,y\n5" nail,a\nbolt,b\n6" nail,a\n').values() == ['5" nail', "bolt", '6" nail']
    assert read('v\ty\n"Hi" he said\ta\nno\tb\n').values() == ['"Hi" he said', "no"]


def test_text_that_starts_like_compressed_data_is_text(read):
    assert read("x^2,y\n1.5,a\n2.5,b\n").values("x^2") == [1.5, 2.5]


def test_a_file_without_a_header_keeps_its_first_row(read):
    labeled = csv_text([row[1:] for row in ROWS[:12]], None)
    result = read(labeled, csv_text([row[1:4] for row in ROWS[12:]], None))
    assert np.array_equal(result.X, read(CLEAN, **OPTIONS).X)
    assert result.dataset.schema.target == "x3"
    assert "guessed-target" in result.warnings


def test_a_label_in_the_first_column_without_a_header_is_found(read):
    result = read("1,0.5,7\n2,0.25,8\n1,0.75,9\n2,0.5,3\n", "0.1,4\n")
    assert result.labels == ["1", "2", "1", "2", None]


def test_rows_without_a_header_are_predicted_by_position(read):
    clean = read(CLEAN, **OPTIONS)
    for part in (slice(1, 4), slice(0, 4), slice(0, 5)):
        assert np.array_equal(clean.encode(csv_text([r[part] for r in ROWS], None)).X, clean.X)
    assert np.array_equal(clean.encode(",".join(ROWS[0][1:4])).X, clean.X[:1])


def test_numbers_as_column_names_are_a_header(read):
    assert read("0,1,2\n0.5,1.5,a\n2.5,3.5,b\n", target="2").X.tolist() == [[0.5, 1.5], [2.5, 3.5]]
    years = read("2019,2020,label\n5,6,a\n7,9,b\n", "2020,2019\n1,2\n")
    assert years.X.tolist() == [[5, 6], [7, 9], [2, 1]]
    assert years.encode("2020,2019\n3,4\n").X.tolist() == [[4, 3]]


def test_no_row_that_could_be_data_is_dropped_silently(read):
    assert len(read("v,w,y\n1,2,a\n3,4,b\n").encode("v,w\n1,2\nNA,NA\n3,4\n").X) == 3
    warnings = read("v,y\n1,a\n3,b\n").encode("v\n1\n\n3\n").warnings
    assert [notice.code for notice in warnings] == ["blank-rows"]


def test_a_lone_quote_at_the_end_is_refused(read):
    with pytest.raises(InvalidData, match="line 4: a quoted cell"):
        read('v;w;y\n"1,5";2;a\n2;;b\n"')


@pytest.mark.parametrize(
    "text",
    [
        "Sales, first quarter\nv;w;y\n1,5;2;a\n3,5;4;b\n",
        "Exported,2024-01-01\nRows,2\n\nv,y\n1.5,a\n3.5,b\n",
        "Exported by,the lab\nv,w,y\n1.5,1,a\n3.5,5,b\n" + "2.5,3,\n" * 9,
        "# made by a script\n# second, final\nv,w,y\n1.5,1,a\n3.5,5,b\n",
        ",v,y\n0,1.5,a\n1,3.5,b\n\x1a",
    ],
)
def test_the_header_of_a_narrow_table_is_found(read, text):
    result = read(text)
    assert (result.values()[:2], result.labels[:2]) == ([1.5, 3.5], ["a", "b"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [("v\n1.250\n", 1250), ("v\n1,5\n2,5\n", 1.5), ('v\n"1,250"\n', 1250), (",v\n0,1.5\n", 1.5)],
)
def test_a_single_column_at_prediction(read, text, expected):
    assert read("v;y\n1,5;a\n2,5;b\n").encode(text).X[0].tolist() == [expected]


def test_json_rows_may_be_images(read):
    result = read([[[1, 2], [3, 4]], [[4, 3], [2, 1]]], labels=[0, 1])
    assert result.dataset.schema.image_shape == (2, 2)
    assert result.encode([[[5, 6], [7, 8]]]).X.tolist() == [[5, 6, 7, 8]]


def test_messages_with_commas_and_few_labels(read):
    lines = ["Well, hello, there\tham", "Win, win, win\tspam"] + ["So, it, goes"] * 5
    assert read("text\tlabel\n" + "\n".join(lines)).labels == ["ham", "spam"] + [None] * 5
    result = read("text,label\nhi there,a\nbye now,b\n", "text\none\ntwo; three\nfour\n")
    assert result.values("text")[2:] == ["one", "two; three", "four"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["12,50 €", "£5", "½", "3×4"])
def test_a_sign_in_every_row_is_read_as_written(read, label, encoding):
    labels = [label] * 199 + ["other"]
    text = "v;label\n" + "".join(f"{row * 0.37:.2f};{y}\n" for row, y in enumerate(labels))
    assert read(text.encode(encoding)).labels == labels


@pytest.mark.parametrize(
    ("labels", "encoding"), [(["Москва", "Казань"], "cp1251"), (["北京", "上海"], "gbk")]
)
def test_text_in_another_encoding_is_refused(read, labels, encoding):
    text = "v;label\n" + "".join(f"{row * 0.37:.2f};{labels[row % 2]}\n" for row in range(200))
    with pytest.raises(InvalidData, match="save it as UTF-8"):
        read(text.encode(encoding))


def test_numpy_savetxt(read):
    X = np.arange(6).reshape(3, 2) / 4
    assert np.array_equal(read(saved(np.savetxt, X), labels=[0, 1, 0]).X, X)


def test_xlsx_keeps_full_precision_dates_and_text_that_looks_like_numbers(read):
    rows = [["v", "on", "count", "y"], [1.5e-12, date(2024, 2, 3), "1.250", 1]]
    rows += [["n/a", datetime(2024, 2, 4, 6), "1.250,5", 2], [1.234, None, 7, 1]]
    result = read(workbook(rows))
    assert result.values() == [1.5e-12, None, 1.234]
    assert result.values("on") == ["2024-02-03", "2024-02-04T06:00:00", None]
    assert result.values("count") == [1250, 1250.5, 7]


def test_nested_objects_and_parquet_structs_become_columns(read):
    rows = [{"size": {"w": 1.5, "h": 2}, "y": "a"}, {"size": {"w": 3.5, "h": 5}, "y": "b"}]
    result = read(rows)
    assert list(result.types) == ["size.w", "size.h"]
    assert np.array_equal(result.encode(saved(pl.DataFrame(rows).write_parquet)).X, result.X)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            pl.Series([0, 3_600_000]).cast(pl.Datetime("ms", "Asia/Tokyo")),
            "1970-01-01T01:00:00",
        ),
        (pl.Series([0, 1500]).cast(pl.Duration("ms")), 1.5),
        (pl.Series(["1.25", "2.50"]).cast(pl.Decimal(5, 2)), 2.5),
        (pl.Series([[[1, 2], [3, 4]], [[5, 6], [7, 8]]]), [5, 6, 7, 8]),
        (pl.Series(np.arange(8).reshape(2, 2, 2)), [4, 5, 6, 7]),
        (pl.Series([["red"], ["red", "old"]]), "[red, old]"),
        (pl.Series([b"a", b"\xff"]), "ff"),
    ],
)
def test_parquet_types(read, cells, expected):
    frame = pl.DataFrame({"v": cells, "y": ["a", "b"]})
    assert read(saved(frame.write_parquet)).values()[1] == expected


def test_a_parquet_date_beyond_the_calendar_is_refused(read):
    frame = pl.DataFrame({"v": pl.Series([0, 2**30]).cast(pl.Date), "y": ["a", "b"]})
    with pytest.raises(InvalidData, match="year outside"):
        read(saved(frame.write_parquet))


def test_pixels_stay_bytes_and_keep_their_shape(read):
    images = np.random.default_rng(0).integers(0, 256, (9, 4, 3), np.uint8)
    result = read(saved(np.savez, X=images[:4], y=[3, 7, 3, 7]), saved(np.save, images[4:]))
    assert result.X.dtype == np.uint8
    assert np.shares_memory(result.X, result.table.numbers)
    assert np.array_equal(result.X, images.reshape(9, 12))
    assert result.dataset.schema.image_shape == (4, 3)
    assert result.labels == [3, 7, 3, 7] + [None] * 5


@pytest.mark.parametrize("dtype", ["?", ">i4", "u8", "f2", ">f8", "i1", "u2", "g"])
def test_arrays_of_any_real_type_and_order(read, dtype):
    X = np.asfortranarray([[1, 0], [0, 1], [1, 1]], dtype)
    assert read(saved(np.save, X), labels=["a", "b", None]).X.tolist() == X.astype(float).tolist()


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_sparse_rows_stay_sparse_and_dense_ones_join_them(read, layout):
    X = sparse.random_array((6, 50), density=0.1, format=layout, dtype=np.float32, rng=0)
    result = read(saved(sparse.save_npz, X), saved(np.save, X.toarray()), [0, 1] * 3)
    matrix = result.encoder.matrix(result.table)
    assert sparse.issparse(matrix)
    assert np.array_equal(matrix.toarray(), np.vstack([X.toarray()] * 2))
    assert np.array_equal(dense(result.encode(X.toarray().tolist()).X), X.toarray())
    on_dense = read(saved(np.save, X.toarray()), saved(sparse.save_npz, X), [0, 1] * 3)
    assert np.array_equal(on_dense.X, matrix.toarray())


cell_text = st.text(
    st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from('\n",;\t')
)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), cell_text), min_size=2, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_is_read_back(read, cells, separator, quoting):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting)
    writer.writerow(["v", "note", "label"])
    writer.writerows([v, f"n{note}!", "ab"[row % 2]] for row, (v, note) in enumerate(cells))
    result = read(file.getvalue(), column_types={"note": "text"}, decimal=".")
    assert result.values() == [v for v, _ in cells]
    assert result.values("note") == [f"n{note}!" for _, note in cells]
