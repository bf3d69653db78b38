#!/usr/bin/env bash
# The files that analyze writes can be joined and deployed, and reach the path that was named.
source "$(dirname "$0")/harness.sh"

write_small_table() { gzip -dc "$samples/table.csv.gz" >rows.csv; }

# apply_coefficients COEFFICIENTS.csv COLUMN DATA.csv: the linear predictor of each row of the data.
apply_coefficients() {
  awk -F, -v column="$2" '
    NR == FNR { if (FNR == 1) for (j = 1; j <= NF; j++) if ($j == column) k = j; if (FNR > 1) b[$1] = $k; next }
    FNR == 1 { split($0, names); next }
    { eta = b["(intercept)"]
      for (j = 1; j <= NF; j++) eta += b[names[j]] * $j + b[names[j] "=" $j]
      printf "%.17g\n", eta }' "$1" "$3"
}

# The largest difference between two columns of numbers.
compute_max_difference() { awk '{ d = ($1 - $2) ^ 2; max = d > max ? d : max } END { if (NR) print sqrt(max) }'; }

test_coefficients_reproduce_predictions() {
  # With levels, a constant column, a duplicate, an empty one and a regressor.
  awk -F, -v OFS=, '{ print $0, NR == 1 ? "site,flat,copy,empty,dose" : "s" NR % 3 ",7," $5 ",," NR % 5 }' "$tecator" >rows.csv
  "$analyze" rows.csv --outcome fat,water --ignore protein --regressors dose --coefficients b.csv --output out.csv >/dev/null
  [ "$(head -n 1 b.csv)" = name,fat_coefficient,water_coefficient ]
  for outcome in fat water; do
    # Terms of up to 1e4 cancel, in sums of a hundred.
    expect_between "$(paste <(apply_coefficients b.csv ${outcome}_coefficient rows.csv) \
      <(get_columns out.csv ${outcome}_prediction) | compute_max_difference)" 0 1e-8
  done
}

test_coefficients_of_counts_and_classes() {
  generate 'print "count,binary,class,exposure", names(4); for (i = 0; i < 400; i++) { row = normals(4); exposure = uniform()
    print int(exp(2 + exposure + x[1] / 2 + normal() / 2)), (x[2] + normal() > 0.5), (x[3] + normal() > 1 ? "a" : x[4] + normal() > 0 ? "b" : "c"), exposure, row }' >rows.csv
  "$analyze" rows.csv --outcome count --ignore binary,class --offset exposure --coefficients b.csv --output out.csv >/dev/null
  expect_between "$(paste <(apply_coefficients b.csv coefficient rows.csv) <(get_columns out.csv prediction) |
    awk '{ printf "%.17g 1\n", exp($1) / $2 }' | compute_max_difference)" 0 1e-10

  # Probabilities also integrate over the estimation error, which 300 training rows make small.
  "$analyze" rows.csv --outcome binary,class --ignore count --coefficients b.csv --output out.csv >/dev/null
  expect_between "$(paste <(apply_coefficients b.csv binary_coefficient rows.csv) <(get_columns out.csv binary_prediction) |
    awk '{ print 1 / (1 + exp(-$1)), $2 }' | compute_max_difference)" 0 0.02
  for class in a b c; do apply_coefficients b.csv class_coefficient_$class rows.csv >eta_$class; done
  expect_between "$(paste eta_a eta_b eta_c <(get_columns out.csv class_p_a) |
    awk '{ print exp($1) / (exp($1) + exp($2) + exp($3)), $4 }' | compute_max_difference)" 0 0.02
}

test_coefficients_of_a_rare_event() {
  generate 'print "event", names(12); for (i = 0; i < 200; i++) print (i % 40 == 0), normals(12)' >rows.csv
  "$analyze" rows.csv --outcome event --factors 4 --coefficients b.csv --output out.csv >/dev/null
  expect_between "$(paste <(apply_coefficients b.csv coefficient rows.csv) <(get_columns out.csv prediction) |
    awk '{ exported += 1 / (1 + exp(-$1)); predicted += $2 } END { print exported / predicted }')" 0.85 1.15
}

test_identifier_and_actual_outcome() {
  generate 'print "x0,sample,y", names(3); for (i = 0; i < 40; i++) print normal(), "0012345678901234567" i, i == 5 ? "NA" : normal(), normals(3)' >rows.csv
  "$analyze" rows.csv --outcome y --ignore sample --factors 1 --save model.json --output out.csv >/dev/null
  [ "$(head -n 1 out.csv)" = row,prediction,sd,best_action,expected_loss,factor_1,t_squared,residual,p_value,wild_cells,id,actual,held_out ]
  get_columns rows.csv sample y | sed 's/NA$//' >expected
  get_columns out.csv id actual | cmp - expected
  "$analyze" rows.csv --model model.json --output scored.csv
  get_columns scored.csv id actual | cmp - expected
  "$analyze" rows.csv --outcome y --id sample --factors 1 --output named.csv >/dev/null
  cmp named.csv out.csv
  cut -d, -f1,4- rows.csv >anonymous.csv
  "$analyze" anonymous.csv --model model.json | sed -n 1p | grep 'wild_cells$'
}

test_identifiers_and_names_stay_text() {
  generate 'print "id,y,=1+1,\"a,\"\"b\"\"\""; for (i = 0; i < 20; i++) print "\"@SUM(1," i ")\"", normals(3)' >rows.csv
  "$analyze" rows.csv --outcome y --output out.csv --coefficients b.csv >/dev/null
  grep -F ",\"'@SUM(1,7)\"," out.csv
  grep "^'=1+1," b.csv
  grep '^"a,""b""",' b.csv
}

test_models_saved_by_version_0_2() {
  for name in gaussian several; do
    "$analyze" "$samples/version2/rows.csv" --model "$samples/version2/$name.json" --output out.csv
    # The columns up to the diagnosis, which may improve.
    local columns
    columns=$(head -n 1 "$samples/version2/$name.csv" | sed 's/,t_squared.*//; s/,/ /g')
    [[ $(head -n 1 out.csv) == "$(head -n 1 "$samples/version2/$name.csv")",id,* ]]
    paste <(get_columns out.csv $columns | xargs -n 1) <(get_columns "$samples/version2/$name.csv" $columns | xargs -n 1) >pairs
    awk '$1 ~ /^[a-z]/ && $1 != $2 { exit 1 }' pairs
    expect_between "$(compute_max_difference <pairs)" 0 1e-9 # Kernels round differently by processor.
  done
}

test_standard_output_as_a_file() {
  write_small_table
  "$analyze" rows.csv --outcome y --save model.json >/dev/null
  (echo 'earlier line' && "$analyze" rows.csv --model model.json) >expected
  for path in /dev/stdout /dev/fd/1 log; do
    echo 'earlier line' >log
    "$analyze" rows.csv --model model.json --output $path >>log
    cmp log expected
  done
  echo 'earlier line' >log
  "$analyze" rows.csv --model model.json --output /dev/fd/3 3>>log
  cmp log expected
  "$analyze" rows.csv --model model.json --output /dev/stdout | cmp - <(tail -n +2 expected)
  "$analyze" rows.csv --model model.json --output /dev/null
  expect_failure 'No space left' rows.csv --model model.json --output /dev/full
}

test_unwritable_path_is_refused_before_the_fit() {
  write_small_table
  mkdir directory
  ln -s loop loop
  for option in --output --save --report --coefficients; do
    for path in absent/file rows.csv/file directory loop; do
      expect_failure $path rows.csv --outcome y $option $path
      [ ! -s stdout ]
    done
  done
}

test_leftover_temporary_file() {
  write_small_table
  # exec keeps the process number.
  bash -c 'touch out.csv.partial-$$ && umask 027 && exec "$0" rows.csv --outcome y --output out.csv' "$analyze"
  [ "$(stat -c %a out.csv)" = 640 ]
  [ "$(find . -name '*partial*' | wc -l)" = 1 ]
}

test_dangling_link() {
  write_small_table
  mkdir links results
  ln -s ../results/out.csv links/latest.csv
  "$analyze" rows.csv --outcome y --output links/latest.csv
  [ -L links/latest.csv ]
  [ "$(wc -l <results/out.csv)" = 41 ]
  rm results/out.csv
  expect_failure 'named twice' rows.csv --outcome y --output links/latest.csv --save results/out.csv
}

# Puts a program in place of gnuplot that runs the shell command $1.
mock_gnuplot() {
  printf '#!/bin/sh\n%s\n' "$1" >gnuplot
  chmod +x gnuplot
  PATH=$PWD:$PATH
}

test_coefficient_plot_keeps_extremes() {
  generate 'print "y", names(6000); for (i = 0; i < 80; i++) { row = normals(6000); print 2 * x[1002] - 2 * x[4003] + normal() / 4, row }' >wide.csv
  mock_gnuplot 'cat >>scripts; echo "<svg></svg>"'
  "$analyze" wide.csv --outcome y --factors 0 --report page.html >/dev/null
  # Points of the profile are "index effect". Both effects are 2 in size, and shrunk a little.
  expect_between "$(awk 'NF == 2 && $1 == 1001 { print $2 }' scripts)" 1 2.5
  expect_between "$(awk 'NF == 2 && $1 == 4002 { print $2 }' scripts)" -2.5 -1
}

test_gnuplot_failure_names_its_cause() {
  write_small_table
  mock_gnuplot 'echo "line 1: unknown or ambiguous terminal type" >&2; exit 1'
  expect_failure '(exit status 1): line 1: unknown or ambiguous terminal type' rows.csv --outcome y --report page.html
}

run_tests
