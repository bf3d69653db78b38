#!/usr/bin/env bash
# Files as other programs write them give the clean file's result, or a message with the cause.
source "$(dirname "$0")/harness.sh"

test_r_write_table() {
  gzip -dc "$samples/table.csv.gz" >clean.csv
  summarise clean.csv --outcome y >expected
  for name in r_write_table_tab.tsv r_write_table_space.txt; do
    summarise "$samples/$name" --outcome y --output out.csv | cmp - expected
    [ "$(get_columns out.csv id actual | head -n 1)" = 's0 0.426' ]
  done
}

test_plink() {
  tr ' ' , <"$samples/plink.raw" >clean.csv
  summarise "$samples/plink.raw" --outcome PHENOTYPE | cmp - <(summarise clean.csv --outcome PHENOTYPE)
  awk 'NR > 1 && NR % 10 == 0 { $6 = -9 } 1' "$samples/plink.raw" >coded.raw
  expect_failure '--missing -9' coded.raw --outcome PHENOTYPE
  "$analyze" coded.raw --outcome PHENOTYPE --missing -9 | grep 'family is bernoulli'
}

test_gzip() {
  gzip -dc "$samples/table.csv.gz" >clean.csv
  "$analyze" "$samples/table.csv.gz" --outcome y | cmp - <("$analyze" clean.csv --outcome y)
  # Two members, as bgzip writes, that span several reads.
  (head -n 100 "$tecator" | gzip && tail -n +101 "$tecator" | gzip) >members.gz
  "$analyze" members.gz --outcome fat --factors 2 | cmp - <("$analyze" "$tecator" --outcome fat --factors 2)
  head -c -2000 members.gz >truncated.gz
  expect_failure 'damaged or truncated' truncated.gz --outcome fat
}

test_other_binary_files() {
  tar -cf archive.tar -C "$samples" plink.raw
  expect_failure 'is binary' archive.tar --outcome y
  expect_no_match 'CSV UTF-8' stderr
  gzip archive.tar
  expect_failure 'is binary' archive.tar.gz --outcome y
  iconv -f UTF-8 -t UTF-16 "$samples/plink.raw" >wide.txt
  expect_failure 'UTF-16' wide.txt --outcome y
}

test_covariates_in_rows() {
  gzip -dc "$samples/table.csv.gz" >clean.csv
  summarise clean.csv --outcome y --save model.json >expected
  summarise "$samples/genes_in_rows.tsv" --outcome y --transpose --output out.csv | cmp - expected
  [ "$(get_columns out.csv row id actual | tail -n 1)" = '41 s39 -1.831' ]
  # As R writes a matrix, and compressed.
  sed '1s/^gene\t//' "$samples/genes_in_rows.tsv" | gzip >matrix.tsv.gz
  summarise matrix.tsv.gz --outcome y --transpose | cmp - expected
  expect_failure 'give --transpose' "$samples/genes_in_rows.tsv" --outcome y
  expect_failure 'give --transpose' "$samples/genes_in_rows.tsv" --model model.json
  awk -v OFS='\t' 'NR == 2 { for (j = 2; j <= NF; j++) $j = $j > 0 ? "case" : "control" } 1' \
    "$samples/genes_in_rows.tsv" >labels.tsv
  expect_failure 'give --transpose' labels.tsv --outcome y
  "$analyze" labels.tsv --outcome y --transpose | grep 'family is bernoulli'
  expect_failure 'omit --transpose' clean.csv --outcome g1 --transpose
  expect_failure 'GEO series matrix' "$samples/geo_series_matrix.txt" --outcome status
  expect_failure 'GEO series matrix' "$samples/geo_series_matrix.txt" --outcome status --transpose
}

test_missing_value_code() {
  local file=$samples/french_missing_code.csv
  for outcome in A B; do
    expect_failure '"-99.99" is in 50 cells' "$file" --outcome $outcome
    grep -F -- '--missing -99.99' stderr
  done
  sed 's/-99.99//' "$file" >clean.csv
  summarise "$file" --outcome A --missing -99.99 | cmp - <(summarise clean.csv --outcome A)
  "$analyze" "$file" --outcome B --no-missing-check >/dev/null

  # A saved model keeps the codes, and one without them warns.
  "$analyze" "$file" --outcome B --missing -99.99 --save coded.json >/dev/null
  "$analyze" clean.csv --outcome B --save clean.json >/dev/null
  "$analyze" "$file" --model coded.json | cmp - <("$analyze" clean.csv --model clean.json)
  "$analyze" "$file" --model clean.json 2>&1 >/dev/null | grep -F -- '--missing -99.99'

  sed 's/-99.99/-200/' "$file" >other.csv
  "$analyze" other.csv --outcome B | grep 'warning: .*--missing -200'
}

test_several_tables() {
  head -n 123 "$samples/french_footer.csv" >clean.csv
  summarise clean.csv --outcome A >expected
  for name in french_annual_block.csv french_stacked_tables.csv; do
    "$analyze" "$samples/$name" --outcome A | grep 'another table starts at row 126; only the first'
    summarise "$samples/$name" --outcome A | cmp - expected
  done
}

test_footer() {
  head -n 123 "$samples/french_footer.csv" >clean.csv
  "$analyze" "$samples/french_footer.csv" --outcome A | grep 'row 125 ("Copyright 2010'
  summarise "$samples/french_footer.csv" --outcome A | cmp - <(summarise clean.csv --outcome A)
}

test_two_header_rows() {
  sed 2d "$samples/two_header_rows.csv" >clean.csv
  "$analyze" "$samples/two_header_rows.csv" --outcome sugar | grep 'row 2 (a further header'
  summarise "$samples/two_header_rows.csv" --outcome sugar | cmp - <(summarise clean.csv --outcome sugar)
}

test_fractions_of_a_second() {
  sed -E 's/\.[0-9]+,/,/' "$samples/nanosecond_times.csv" >clean.csv
  summarise clean.csv --outcome y >expected
  summarise "$samples/nanosecond_times.csv" --outcome y | cmp - expected
  (head -n 1 clean.csv && tail -n +2 clean.csv | sort -t, -k4 | sed 's/,/.7744680+01:00,/') >zoned.csv
  summarise zoned.csv --outcome y | cmp - expected
}

test_outcome_with_a_unit() {
  for format in '$%.2f' '%.2f kg' 'EUR %.2f'; do
    generate 'print "price", names(3); for (i = 0; i < 40; i++) print sprintf("'"$format"'", 1000 + 9 * normal()), normals(3)' >prices.csv
    expect_failure 'is not a number; remove any unit or currency symbol' prices.csv --outcome price
    expect_failure 'is not a number; remove any unit or currency symbol' prices.csv --outcome price --family gaussian
  done
}

test_class_in_two_unicode_forms() {
  generate 'print "drink", names(3); for (i = 0; i < 40; i++) print i % 2 ? "tea" : "caf\303\251", normals(3)' >clean.csv
  sed $'20,$s/\303\251/e\314\201/' clean.csv >mixed.csv
  "$analyze" mixed.csv --outcome drink | cmp - <("$analyze" clean.csv --outcome drink)
}

run_tests
