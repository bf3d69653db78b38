#!/usr/bin/env bash
# The splits, the metrics and the predictions in --output can be trusted.
source "$(dirname "$0")/harness.sh"

# The AUC of lines of "label score", by counting pairs.
compute_auc() {
  awk '{ if ($1) positives[++p] = $2; else negatives[++n] = $2 }
    END { for (i in positives) for (j in negatives) sum += (positives[i] > negatives[j]) + (positives[i] == negatives[j]) / 2
          print sum / (p * n) }'
}

# expect_chance_auc FILE ARGUMENT...: its first column holds about 100 labels that the others say nothing about.
expect_chance_auc() {
  "$analyze" "$1" --outcome y --folds 5 --output out.csv "${@:2}" >summary
  local auc
  auc=$(paste -d' ' <(get_columns "$1" y) <(get_columns out.csv prediction) | compute_auc)
  expect_between "$auc" 0.32 0.68 # Three standard errors of sqrt(1 / 300).
  expect_close "$(get_metric summary model 3)" "$auc"
}

test_out_of_fold_predictions() {
  generate 'print "y", names(60); for (i = 0; i < 100; i++) print (uniform() < 0.5), normals(60)' >noise.csv
  # Unpenalised regressors overfit, so in-sample predictions would be far better than chance.
  expect_chance_auc noise.csv --regressors "$(seq -s, -f x%g 25)"
}

test_out_of_fold_predictions_of_shuffled_prostate_labels() {
  require_real_data
  generate 'for (i = 0; i < 102; i++) print uniform()' |
    paste -d, - <(tail -n +2 "$real_data/wide/prostate.csv" | cut -d, -f1) | sort -g | cut -d, -f2 >labels
  paste -d, <(echo y && cat labels) <(cut -d, -f2- "$real_data/wide/prostate.csv") >shuffled.csv
  expect_chance_auc shuffled.csv
}

test_out_of_fold_predictions_ignore_their_own_outcomes() {
  generate 'print "y", names(5); for (i = 0; i < 60; i++) { row = normals(5); print x[1] + normal(), row }' >rows.csv
  "$analyze" rows.csv --outcome y --factors 1 --folds 3 --output before.csv >/dev/null
  paste -d, <(echo fold && get_columns before.csv fold) rows.csv |
    awk -F, -v OFS=, '$1 == 2 { $2 = -$2 } 1' | cut -d, -f2- >changed.csv
  "$analyze" changed.csv --outcome y --factors 1 --folds 3 --output after.csv >/dev/null
  get_columns before.csv fold prediction sd best_action | grep '^2 ' >expected
  [ "$(wc -l <expected)" = 20 ]
  get_columns after.csv fold prediction sd best_action | grep '^2 ' | cmp - expected
}

test_regression_metrics_are_those_of_the_held_out_rows() {
  "$analyze" "$tecator" --outcome fat --ignore water,protein --factors 5 --output out.csv >summary
  get_columns out.csv held_out actual prediction | awk '
    !$1 { training_sum += $2; training_count++; next }
    { n++; error = $3 - $2; bias += error; mae += error < 0 ? -error : error; sse += error ^ 2; sum += $2; squares += $2 ^ 2 }
    END { sst = squares - sum ^ 2 / n; mean = training_sum / training_count
          print n, sqrt(sse / n), mae / n, bias / n, 1 - sse / sst, sqrt(sst / (n - 1) / (sse / n)), sqrt(sst / n + (mean - sum / n) ^ 2) }' >expected
  read -ra expected <expected
  grep -E "^${expected[0]} held-out rows +RMSE +MAE +bias +R² +RPD" summary
  for index in 1 2 3 4 5; do
    expect_close "$(get_metric summary model $index)" "${expected[index]}"
  done
  expect_close "$(get_metric summary baseline 1)" "${expected[6]}"
}

test_confusion_matrix_is_that_of_the_output() {
  generate 'print "y", names(4); for (i = 0; i < 90; i++) print substr("abc", i % 3 + 1, 1), i % 3 + normal(), normals(3)' >rows.csv
  "$analyze" rows.csv --outcome y --folds 3 --output out.csv >summary
  for class in a b c; do
    grep -E "^$class$(get_columns out.csv actual best_action |
      awk -v class=$class '$1 == class { n[$2]++ } END { printf " +%d +%d +%d", n["a"], n["b"], n["c"] }')$" summary
  done
  expect_close "$(get_metric summary model 1)" "$(get_columns out.csv actual best_action | awk '{ n += $1 == $2 } END { print n / NR }')"
  expect_close "$(get_metric summary baseline 4)" 1.0986 # log 3
}

test_matched_cases_and_controls() {
  generate 'print "y", names(4); for (i = 0; i < 80; i++) print i % 4 == 3 ? "case" : "control", 4 * (i % 4 == 3) + normal(), normals(3)' >sets.csv
  "$analyze" sets.csv --outcome y --output out.csv >summary
  [ "$(get_columns out.csv held_out actual | grep -c '^1 case')" = 5 ]
  expect_between "$(get_metric summary model 1)" 0.85 1 # The Bayes error is 2%.

  generate 'print "y", names(4); for (i = 0; i < 80; i++) print i % 2, 4 * (i % 2) + normal(), normals(3)' >pairs.csv
  "$analyze" pairs.csv --outcome y --folds 2 --output out.csv >summary
  [ "$(get_columns out.csv fold actual | sort | uniq -c | awk '{ print $1 }' | xargs)" = '20 20 20 20' ]
  expect_between "$(get_metric summary model 1)" 0.85 1
  # The classes need not be the first outcome.
  "$analyze" pairs.csv --outcome x4,y --folds 2 --output out.csv >/dev/null
  [ "$(get_columns out.csv fold y_actual | grep -c '^1 1')" = 20 ]
}

test_class_without_training_rows() {
  generate 'print "year,y", names(3); for (i = 0; i < 40; i++) print 1950 + i, (i >= 32), normals(3)' >late.csv
  expect_failure 'no training row has the class "1"' late.csv --outcome y
  generate 'print "year,y", names(3); for (i = 0; i < 40; i++) print 1950 + i, (i >= 32 ? "c" : i % 2 ? "a" : "b"), normals(3)' >late.csv
  "$analyze" late.csv --outcome y --folds 4 --output out.csv | grep 'no training row has: "c" of fold 4'
  [ "$(get_columns out.csv fold p_c | tail -n 1)" = '4 0' ]
}

test_repeated_rows_share_a_fold() {
  generate 'print "id,y", names(100); for (i = 0; i < 61; i++) { row = normals(100); print "s" i, x[1] + x[2] + x[3] + normal(), row }' >once.csv
  awk 'NR > 1; 1' once.csv >adjacent.csv
  (cat once.csv && tail -n +2 once.csv) >appended.csv
  for file in adjacent.csv appended.csv; do
    "$analyze" $file --outcome y --folds 5 --output out.csv >summary
    expect_between "$(awk '$1 == "E[y|x]" { print $NF }' summary)" 1 10 # The noise variance is 1.
    [ "$(get_columns out.csv id fold | sort -u | wc -l)" = 61 ]
    for split in every-fourth last-quarter; do
      "$analyze" $file --outcome y --split $split --output out.csv | grep '92 training rows, 30 held out'
      [ "$(get_columns out.csv id held_out | sort -u | wc -l)" = 61 ]
    done
  done
}

test_rows_equal_by_chance_keep_their_time_order() {
  generate 'print "year,y,a,b,c"; for (i = 0; i < 200; i++) print 1800 + i, normal(), (uniform() < 0.5), (uniform() < 0.5), (uniform() < 0.5)' >design.csv
  "$analyze" design.csv --outcome y --output out.csv >/dev/null
  [ "$(get_columns out.csv held_out | uniq -c | xargs)" = '150 0 50 1' ]
}

test_whole_number_measurements() {
  # The second has more variance than its mean, but the covariates explain it.
  for scale in 1 20; do
    generate 'print "height", names(4); for (i = 0; i < 200; i++) { row = normals(4); print int(170.5 + '$scale' * x[1] + 3 * normal()), row }' >heights.csv
    "$analyze" heights.csv --outcome height --output out.csv | grep 'outcome: height (gaussian)'
    expect_between "$(get_columns out.csv sd | head -n 1)" 2.5 3.6
  done
  awk -F, -v OFS=, 'NR == 2 || NR == 3 { $1 = 17 } NR > 1 && $1 > 100 { $1 = 167 + NR % 7 } 1' heights.csv >mistyped.csv
  "$analyze" mistyped.csv --outcome height | grep 'outcome: height (gaussian)'
  # Poisson counts, drawn as the number of exponential waiting times that fit in the mean.
  for mean in 0.5 5 170; do
    generate 'print "count", names(4); for (i = 0; i < 200; i++) { row = normals(4); time = '$mean' * exp(x[1] / 4)
      for (count = -1; time > 0; count++) time += log(uniform()); print count, row }' >counts.csv
    "$analyze" counts.csv --outcome count | grep 'outcome: count (poisson)'
  done
}

test_solver_details_need_verbose() {
  awk -F, -v OFS=, '{ print $0, NR == 1 ? "flat" : 1 }' "$tecator" >rows.csv
  "$analyze" rows.csv --outcome fat --factors 3 >summary
  expect_no_match 'iteration|log likelihood|learners|tuning loss' summary
  grep 'ignored, constant: flat' summary
  "$analyze" rows.csv --outcome fat --factors 3 --verbose >summary
  grep 'log likelihood' summary
  grep '^tuning loss, by cross-validation within the training rows: [0-9]' summary
  expect_no_match 'held-out loss:' summary
}

run_tests
